//! The world outside. No pass may use this.

pub mod files;
pub mod timings;
