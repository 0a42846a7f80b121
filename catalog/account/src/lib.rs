//! Bardo tools for tokens, balances, prices and chains.
