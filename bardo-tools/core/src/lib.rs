//! Tool definitions, values and errors of Bardo Tools.
