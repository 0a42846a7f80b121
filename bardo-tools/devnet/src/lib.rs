//! A local chain with the real protocol contracts, for Bardo Tools.
