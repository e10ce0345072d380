//! The unit that puts the runtime archive into a compiler, which needs it to link programs.
//! The twin has the reasons.

use sha2::{Digest, Sha256};

use super::unit::{Unit, unit_header};
use crate::layout::targets::Target;
use crate::lower::dump::quoted_bytes;
use crate::lower::inline::reaches_c;
use crate::lower::ir::Lowered;
use crate::specialize::op::FuncId;

/// A C function that gives the archive as a string.
const SYMBOL: &str = "llrt_embedded_runtime";

pub fn needs_payload(root: FuncId, lowered: &Lowered) -> bool {
    reaches_c(SYMBOL, root, lowered)
}

pub fn payload_unit(code: &[u8], runtime: &[u8], target: &Target) -> Unit {
    let label = format!("llrl code_sha256 {:x}\n", Sha256::digest(code));
    let (start, length) = (label.len(), runtime.len());
    let bytes = quoted_bytes(&[label.as_bytes(), runtime].concat());
    let ir = format!(
        "{}@0 = private constant [{} x i8] c{bytes}\n\n\
         define hidden {{ptr, i64}} @{SYMBOL}() nounwind {{\n  \
         ret {{ptr, i64}} {{ptr getelementptr (i8, ptr @0, i64 {start}), i64 {length}}}\n}}\n",
        unit_header(target),
        start + length
    );
    Unit {
        name: "payload".to_string(),
        ir,
        optimize: false,
    }
}
