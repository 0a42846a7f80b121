//! Serves the Bardo Tools catalog to other agents over A2A.
