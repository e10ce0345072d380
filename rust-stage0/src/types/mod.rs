//! Kinds, Hindley-Milner inference with classes, and coverage of `match`.

pub mod typing;
