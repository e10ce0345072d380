//! What the commands and the integration tests share.

pub mod case;
pub mod difference;
pub mod files;
pub mod generate;
pub mod judge;
pub mod lsp_client;
pub mod parallel;
pub mod process;
pub mod progress;
pub mod reduce;
pub mod snapshot;
pub mod target;
pub mod tree;
pub mod twins;
