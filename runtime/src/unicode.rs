//! The properties and the case of characters, from the Unicode tables of `core`.
//!
//! Each argument is a scalar value. Any other number has no property, and no other case.

#[unsafe(no_mangle)]
pub extern "C" fn llrt_is_alphabetic(scalar: u32) -> bool {
    char::from_u32(scalar).is_some_and(char::is_alphabetic)
}

#[unsafe(no_mangle)]
pub extern "C" fn llrt_is_lowercase(scalar: u32) -> bool {
    char::from_u32(scalar).is_some_and(char::is_lowercase)
}

#[unsafe(no_mangle)]
pub extern "C" fn llrt_is_uppercase(scalar: u32) -> bool {
    char::from_u32(scalar).is_some_and(char::is_uppercase)
}

#[unsafe(no_mangle)]
pub extern "C" fn llrt_to_lowercase(scalar: u32) -> u32 {
    map_to_one(scalar, char::to_lowercase).unwrap_or(scalar)
}

#[unsafe(no_mangle)]
pub extern "C" fn llrt_to_uppercase(scalar: u32) -> u32 {
    map_to_one(scalar, char::to_uppercase).unwrap_or(scalar)
}

/// The character at `index` of the full mapping, which has up to three; 0 after the last.
#[unsafe(no_mangle)]
pub extern "C" fn llrt_lowercase_at(index: usize, scalar: u32) -> u32 {
    let mapped = char::from_u32(scalar).and_then(|it| it.to_lowercase().nth(index));
    mapped.map_or(0, u32::from)
}

/// As [`llrt_lowercase_at`].
#[unsafe(no_mangle)]
pub extern "C" fn llrt_uppercase_at(index: usize, scalar: u32) -> u32 {
    let mapped = char::from_u32(scalar).and_then(|it| it.to_uppercase().nth(index));
    mapped.map_or(0, u32::from)
}

/// `None` where the mapping gives several characters, as `SS` for `ß`.
fn map_to_one<I: Iterator<Item = char>>(scalar: u32, mapping: fn(char) -> I) -> Option<u32> {
    let mut mapped = mapping(char::from_u32(scalar)?);
    let first = mapped.next()?;
    mapped.next().is_none().then_some(first.into())
}
