//! What a build makes.

pub enum Product {
    Nothing,
    Dump(Vec<u8>),
    /// The path of a temporary file.
    Executable(String),
}
