//! Times Bardo Tools beside its peers.
