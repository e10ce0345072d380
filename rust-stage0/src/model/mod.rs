//! What the front end makes and the back end reads. It is data alone, and knows no pass.

pub mod dump;
pub mod hierarchy;
pub mod print;
pub mod program;
pub mod sharing;
pub mod tree;
pub mod typing;
mod walk;
pub mod well_known;
