//! What any back end must agree on: the machine functions, and how they are called.

pub mod convention;
pub mod datum;
pub mod entries;
