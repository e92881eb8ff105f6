#include "../../workload.hpp"
#include <string>

// One function per state, reached through one indirect call per byte.
struct Parser {
  void (*step)(Parser &);
  char byte = 0;
  u64 digest = 0, length = 0;
};
static void start(Parser &), method(Parser &), path(Parser &), version(Parser &), line_feed(Parser &),
    line(Parser &), name(Parser &), space(Parser &), number(Parser &), blank(Parser &), body(Parser &);

static void start(Parser &p) { p.step = method; p.length = 0; }
static void method(Parser &p) { if (p.byte == ' ') p.step = path; else p.digest += p.byte; }
static void path(Parser &p) { if (p.byte == ' ') p.step = version; else p.digest = p.digest * 31 + p.byte; }
static void version(Parser &p) { if (p.byte == '\r') p.step = line_feed; else p.digest ^= p.byte; }
static void line_feed(Parser &p) { p.step = line; }
static void line(Parser &p) { p.step = p.byte == '\r' ? blank : name; }
static void name(Parser &p) { if (p.byte == ':') p.step = space; else p.digest += p.byte; }
static void space(Parser &p) { p.step = number; p.length = 0; }
static void number(Parser &p) { if (p.byte == '\r') p.step = line_feed; else p.length = p.length * 10 + (p.byte & 15); }
static void blank(Parser &p) { p.step = p.length ? body : start; }
static void body(Parser &p) { p.digest = p.digest * 7 + p.byte; if (!--p.length) p.step = start; }

[[gnu::noinline]] void feed(Parser &p, const std::string &bytes) {
  for (char c : bytes) {
    p.byte = c;
    p.step(p);
  }
}

int main() {
  const std::string request = "POST /items/42 HTTP/1.1\r\nAge: 17\r\nContent-Length: 12\r\n\r\nhello, world";
  Parser parser{start};
  for (int i = 0; i < 2'000'000; ++i) feed(parser, request);
  std::printf("%lu\n", parser.digest);
}
