//! A catalog of DeFi tools for autonomous agents.
