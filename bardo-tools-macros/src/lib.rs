//! The #[tool] attribute of Bardo Tools.
