//! Bardo tools for EigenLayer and Symbiotic.
