#include "../csv.hpp"

template <class Visit> static void split(std::string_view text, char separator, Visit visit) {
  std::size_t start = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != separator) continue;
    visit(text.substr(start, i - start));
    start = i + 1;
  }
  if (start < text.size()) visit(text.substr(start));
}

u64 weighted_sum(std::string_view table) {
  u64 sum = 0;
  split(table, '\n', [&](std::string_view line) {
    u64 weight = 1;
    split(line, ',', [&](std::string_view field) { sum += weight++ * to_number(field); });
  });
  return sum;
}

int main() {
  std::string table = make_table(10'000);
  u64 sum = 0;
  for (int pass = 0, passes = opaque(600); pass < passes; ++pass) sum = mix(sum) + weighted_sum(table);
  std::printf("%lu\n", sum);
}
