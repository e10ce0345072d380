//! The command line, and the order of the passes.

pub mod back_end;
pub mod build;
mod c_library;
pub mod command;
pub mod dep_file;
pub mod dump;
pub mod entries;
pub mod front_end;
mod library;
pub mod link;
mod llvm;
pub mod options;
mod product;
mod runtime;
pub mod selection;
