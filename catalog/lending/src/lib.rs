//! Bardo tools for Aave and Morpho.
