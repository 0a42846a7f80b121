//! Fixtures that the tests and benchmarks of Bardo Tools share.
