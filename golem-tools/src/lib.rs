//! The owner's command line for Bardo Tools.
