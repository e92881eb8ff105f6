# Corolith comes in through CXX or CXXFLAGS.
override CXXFLAGS += -std=c++20 -O2 -Werror

app: count.o main.o squares.o
	$(CXX) $(CXXFLAGS) $(LDFLAGS) $^ -o $@
