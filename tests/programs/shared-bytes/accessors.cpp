// Typed accesses that the other file sees only as calls, until link-time optimisation inlines them.
extern "C" {
long read_long(const long* p, long i) noexcept { return p[i]; }
void write_long(long* p, long i, long value) noexcept { p[i] = value; }
double read_double(const double* p, long i) noexcept { return p[i]; }
void write_double(double* p, long i, double value) noexcept { p[i] = value; }
}
