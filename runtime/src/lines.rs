//! Finds the line of an address in `.debug_line`, as DWARF 4 has it in section 6.2. Both back ends
//! write that version.

use crate::image::{number_at, text_at};

#[derive(Clone, Copy)]
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, size: u64) -> Option<Self> {
        let (first, rest) = self.0.split_at_checked(size as usize)?;
        self.0 = rest;
        Some(Self(first))
    }

    fn number(&mut self, size: u64) -> Option<u64> {
        number_at(self.take(size)?.0, 0, size as usize)
    }

    fn text(&mut self) -> Option<&'a [u8]> {
        let text = text_at(self.0, 0)?;
        self.take(text.len() as u64 + 1)?;
        Some(text)
    }

    fn leb128(&mut self, is_signed: bool) -> Option<u64> {
        let mut value = 0;
        for shift in (0..63).step_by(7) {
            let byte = self.number(1)?;
            value |= (byte & 0x7f) << shift;
            if byte < 0x80 {
                let is_negative = is_signed && byte >= 0x40;
                return Some(value | if is_negative { !0 << (shift + 7) } else { 0 });
            }
        }
        None
    }
}

/// The file comes as its folder, which may be empty, and its name.
pub struct Line<'a> {
    pub folder: &'a [u8],
    pub file: &'a [u8],
    pub number: u64,
}

#[derive(Clone, Copy)]
struct Row {
    address: u64,
    file: u64,
    line: u64,
}

const FIRST_ROW: Row = Row {
    address: 0,
    file: 1,
    line: 1,
};

pub fn find_line(section: &[u8], address: u64) -> Option<Line<'_>> {
    let mut units = Reader(section);
    loop {
        let size = units.number(4)?;
        if let Some(line) = search_unit(units.take(size)?, address) {
            return Some(line);
        }
    }
}

fn search_unit(mut program: Reader, address: u64) -> Option<Line> {
    program.number(2).filter(|&version| version == 4)?;
    let header_size = program.number(4)?;
    let mut header = program.take(header_size)?;
    let &[_, _, _, line_base, line_range, first_special] = header.take(6)?.0 else {
        return None;
    };
    let operand_counts = header.take(u64::from(first_special).checked_sub(1)?)?.0;
    let advance = |opcode: u8| (opcode - first_special).checked_div(line_range);
    let (mut row, mut previous) = (FIRST_ROW, None::<Row>);
    loop {
        let (mut adds_row, mut ends) = (false, false);
        match program.number(1)? as u8 {
            special if special >= first_special => {
                row.address += u64::from(advance(special)?);
                let step = i64::from((special - first_special) % line_range);
                row.line = (row.line).wrapping_add_signed(i64::from(line_base as i8) + step);
                adds_row = true;
            }
            0 => {
                let size = program.leb128(false)?;
                let mut extended = program.take(size)?;
                match extended.number(1)? {
                    1 => (adds_row, ends) = (true, true),
                    2 => row.address = extended.number(8)?,
                    _ => {}
                }
            }
            1 => adds_row = true,
            2 => row.address += program.leb128(false)?,
            3 => row.line = row.line.wrapping_add(program.leb128(true)?),
            4 => row.file = program.leb128(false)?,
            8 => row.address += u64::from(advance(255)?),
            9 => row.address += program.number(2)?,
            other => {
                for _ in 0..*operand_counts.get(usize::from(other) - 1)? {
                    program.leb128(false)?;
                }
            }
        }
        if adds_row {
            if let Some(found) = previous.filter(|it| (it.address..row.address).contains(&address))
            {
                return name_line(header, found);
            }
            previous = (!ends).then_some(row);
            row = if ends { FIRST_ROW } else { row };
        }
    }
}

/// `tables` are those of folders and of files.
fn name_line(mut tables: Reader, row: Row) -> Option<Line> {
    let mut folders = tables;
    while !tables.text()?.is_empty() {}
    let mut entry = (&b""[..], 0);
    for _ in 0..row.file {
        entry = (tables.text()?, tables.leb128(false)?);
        tables.leb128(false)?;
        tables.leb128(false)?;
    }
    (row.line > 0).then_some(Line {
        folder: (0..entry.1).try_fold(&b""[..], |_, _| folders.text())?,
        file: entry.0,
        number: row.line,
    })
}
