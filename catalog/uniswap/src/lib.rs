//! Bardo tools for Uniswap v2, v3 and v4, with an exact quote engine.
