//! The executable of this process, for the names and lines of its code.

use core::ffi::CStr;

use crate::libc;

const SYMBOL_SIZE: usize = 24;
const FUNCTION: u64 = 2;

pub struct Image {
    file: &'static [u8],
    /// An address in memory, less the one that the file gives.
    pub bias: usize,
}

/// The little-endian number of `size` bytes at `offset`.
pub fn number_at(bytes: &[u8], offset: usize, size: usize) -> Option<u64> {
    let digits = bytes.get(offset..)?.get(..size)?.iter().rev();
    Some(digits.fold(0, |sum, &byte| sum << 8 | u64::from(byte)))
}

pub fn text_at(bytes: &[u8], offset: usize) -> Option<&[u8]> {
    let text = CStr::from_bytes_until_nul(bytes.get(offset..)?);
    Some(text.ok()?.to_bytes())
}

impl Image {
    /// The file stays mapped, since the process is about to end.
    pub unsafe fn open() -> Option<Self> {
        let descriptor = libc::open(c"/proc/self/exe".as_ptr(), libc::O_RDONLY);
        let size = usize::try_from(libc::lseek(descriptor, 0, libc::SEEK_END)).ok()?;
        let start = libc::mmap(0, size, libc::PROT_READ, libc::MAP_PRIVATE, descriptor, 0);
        let file = core::slice::from_raw_parts(usize::try_from(start).ok()? as *const u8, size);
        let entry = number_at(file, 24, 8)? as usize;
        let bias = libc::getauxval(libc::AT_ENTRY).wrapping_sub(entry);
        Some(Self { file, bias })
    }

    /// The offset of a section's name, and its contents.
    fn section_at(&self, index: u64) -> Option<(usize, &'static [u8])> {
        let header = (number_at(self.file, 40, 8)? + 64 * index) as usize;
        let field = |offset, size| Some(number_at(self.file, header + offset, size)? as usize);
        let contents = self.file.get(field(24, 8)?..)?.get(..field(32, 8)?)?;
        Some((field(0, 4)?, contents))
    }

    pub fn section(&self, name: &[u8]) -> Option<&'static [u8]> {
        let (_, names) = self.section_at(number_at(self.file, 62, 2)?)?;
        let mut sections = (0..number_at(self.file, 60, 2)?).filter_map(|it| self.section_at(it));
        Some(sections.find(|it| text_at(names, it.0) == Some(name))?.1)
    }

    /// The symbol of the function that holds an address in memory.
    pub fn function_at(&self, address: usize) -> Option<&'static [u8]> {
        let address = address.wrapping_sub(self.bias) as u64;
        let names = self.section(b".strtab")?;
        self.section(b".symtab")?
            .chunks(SYMBOL_SIZE)
            .find_map(|symbol| {
                let distance = address.wrapping_sub(number_at(symbol, 8, 8)?);
                let is_function = number_at(symbol, 4, 1)? & 15 == FUNCTION;
                (is_function && distance < number_at(symbol, 16, 8)?)
                    .then(|| text_at(names, number_at(symbol, 0, 4)? as usize))?
            })
    }
}
