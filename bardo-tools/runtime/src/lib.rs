//! Chain access and the other services that Bardo tools use.
