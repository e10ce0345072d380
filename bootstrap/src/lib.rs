//! The driver behind `cargo xtask`. It does not link LLVM, so it runs before anything is installed.
//!
//! A command returns an [`Outcome`] once it has a verdict, good or bad (status 0 or 1). An `Err`
//! means that it could not get as far as a verdict (status 2).

pub mod bench;
pub mod bisect;
pub mod bootstrap;
pub mod commits;
pub mod compare;
mod cross;
pub mod default_path;
pub mod dev;
pub mod explain;
pub mod parity;
pub mod release;
pub mod repro;
pub mod setup;
pub mod stages;
mod support;
pub mod test;
mod verdict;
pub mod verify;

pub use support::{
    case, difference, files, generate, judge, lsp_client, parallel, process, progress, reduce,
    snapshot, target, tree, twins,
};

/// The verdict of a command, in both of the forms that it can be printed in.
pub struct Outcome {
    pub success: bool,
    pub text: String,
    pub json: serde_json::Value,
}

impl Outcome {
    /// A one-word result, with what led to it.
    fn verdict(success: bool, result: &str, details: &str) -> Outcome {
        let details = details.trim_end();
        Outcome {
            success,
            text: format!("{result}: {details}\n"),
            json: serde_json::json!({ "result": result, "details": details }),
        }
    }

    fn after(mut self, earlier: &Outcome) -> Outcome {
        self.text.insert_str(0, &earlier.text);
        self
    }
}
