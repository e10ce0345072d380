//! The driver behind `cargo xtask`. It does not link LLVM, so it runs before anything is installed.
//!
//! A command returns an [`Outcome`] once it has a verdict, good or bad (status 0 or 1). An `Err`
//! means that it could not get as far as a verdict (status 2).

pub mod bench;
pub mod bench_lsp;
pub mod case;
pub mod difference;
pub mod explain;
pub mod files;
pub mod lsp_client;
pub mod manifest;
pub mod parity;
pub mod process;
pub mod progress;
pub mod release;
pub mod reproduce;
pub mod scaling;
pub mod setup;
pub mod stages;
pub mod test;
pub mod tree;

/// The verdict of a command, in both of the forms that it can be printed in.
pub struct Outcome {
    pub success: bool,
    pub text: String,
    pub json: serde_json::Value,
}
