//! The strings of `builtin-op`: what each needs of its operands, and how it is built.

use super::op::{Op, Routine};
use super::shape::{Scalar, Shape, slice_shape};

pub enum Recipe {
    /// One operation on the operands as they are.
    Direct(Op),
    /// `signed` and the LLVM instruction, behind the checks that panic.
    Divide(bool, &'static str),
    Shift(&'static str),
    /// To another width of integer; whether it extends the sign.
    Resize(bool),
    ResizeFloat,
    Reinterpret,
    SizeOf,
    AlignOf,
    HoldsPointers,
    Not,
    And,
    Or,
    Complement,
    Panic,
    Cell,
    Syntax,
    Temporary,
    Offset,
    /// Whether the ranges may overlap.
    Copy(bool),
    Allocate,
    ArrayLoad,
    ArrayStore,
    CallC,
}

/// Gives the op's recipe and its signature: a letter of [`fits`] for each operand, then one for
/// the result. A `*` stands for any further operands.
pub fn look_up(name: &str) -> Option<(&'static str, Recipe)> {
    use Recipe::Direct;
    let integer = |instruction| ("iii", Direct(Op::Arithmetic(instruction)));
    let float = |instruction| ("fff", Direct(Op::Arithmetic(instruction)));
    let compare = |signature, instruction| (signature, Direct(Op::Compare(instruction)));
    let convert = |signature, instruction| (signature, Direct(Op::Convert(instruction)));
    let intrinsic = |signature, name| (signature, Direct(Op::Intrinsic(name)));
    let runtime = |signature, routine| (signature, Direct(Op::Runtime(routine)));
    Some(match name {
        "no-op" | "bitcast" | "reinterpret" => ("__", Recipe::Reinterpret),
        "size-of" => ("*w", Recipe::SizeOf),
        "holds-pointers" => ("*b", Recipe::HoldsPointers),
        "align-of" => ("*w", Recipe::AlignOf),
        "not" => ("bb", Recipe::Not),
        "and" => ("bbb", Recipe::And),
        "or" => ("bbb", Recipe::Or),
        "panic" => ("s_", Recipe::Panic),
        "integer.eq" => compare("iib", "icmp eq"),
        "signed.lt" => compare("iib", "icmp slt"),
        "signed.le" => compare("iib", "icmp sle"),
        "signed.gt" => compare("iib", "icmp sgt"),
        "signed.ge" => compare("iib", "icmp sge"),
        "unsigned.lt" => compare("iib", "icmp ult"),
        "unsigned.le" => compare("iib", "icmp ule"),
        "unsigned.gt" => compare("iib", "icmp ugt"),
        "unsigned.ge" => compare("iib", "icmp uge"),
        "signed.add" | "unsigned.add" => integer("add"),
        "signed.sub" | "unsigned.sub" => integer("sub"),
        "signed.mul" | "unsigned.mul" => integer("mul"),
        "signed.div" => ("iii", Recipe::Divide(true, "sdiv")),
        "signed.rem" => ("iii", Recipe::Divide(true, "srem")),
        "unsigned.div" => ("iii", Recipe::Divide(false, "udiv")),
        "unsigned.rem" => ("iii", Recipe::Divide(false, "urem")),
        "integer.and" => integer("and"),
        "integer.or" => integer("or"),
        "integer.xor" => integer("xor"),
        "integer.shl" => ("iii", Recipe::Shift("shl")),
        "integer.lshr" => ("iii", Recipe::Shift("lshr")),
        "integer.ashr" => ("iii", Recipe::Shift("ashr")),
        "integer.complement" => ("ii", Recipe::Complement),
        "integer.popcount" => intrinsic("ii", "ctpop"),
        "integer.trunc" | "unsigned.ext" => ("ij", Recipe::Resize(false)),
        "signed.ext" => ("ij", Recipe::Resize(true)),
        "signed.to-float" => convert("ig", "sitofp"),
        "unsigned.to-float" => convert("ig", "uitofp"),
        "float.to-signed" => intrinsic("fj", "fptosi.sat"),
        "float.to-unsigned" => intrinsic("fj", "fptoui.sat"),
        "float.trunc" | "float.ext" => ("fg", Recipe::ResizeFloat),
        "float.eq" => compare("ffb", "fcmp oeq"),
        "float.lt" => compare("ffb", "fcmp olt"),
        "float.le" => compare("ffb", "fcmp ole"),
        "float.gt" => compare("ffb", "fcmp ogt"),
        "float.ge" => compare("ffb", "fcmp oge"),
        "float.add" => float("fadd"),
        "float.sub" => float("fsub"),
        "float.mul" => float("fmul"),
        "float.div" => float("fdiv"),
        "float.rem" => float("frem"),
        "real.ceil" => intrinsic("ff", "ceil"),
        "real.floor" => intrinsic("ff", "floor"),
        "real.trunc" => intrinsic("ff", "trunc"),
        "real.round" => intrinsic("ff", "round"),
        "math.sqrt" => intrinsic("ff", "sqrt"),
        "math.sin" => intrinsic("ff", "sin"),
        "math.cos" => intrinsic("ff", "cos"),
        "math.exp" => intrinsic("ff", "exp"),
        "math.log" => intrinsic("ff", "log"),
        "math.pow" => intrinsic("fff", "pow"),
        "ptr" | "non-null" => ("_p", Recipe::Cell),
        "null" => ("p", Direct(Op::Bits(0))),
        "syntax" => ("_p", Recipe::Syntax),
        "ptr.load" => ("p_", Direct(Op::Load(0))),
        "ptr.store" => ("_pu", Direct(Op::Store)),
        "ptr.offset" => ("wpp", Recipe::Offset),
        "ptr.copy" => ("pwpu", Recipe::Copy(false)),
        "ptr.move" => ("pwpu", Recipe::Copy(true)),
        "ptr.cast" => ("pp", Recipe::Reinterpret),
        "ptr.to-integer" => ("pw", Recipe::Reinterpret),
        "integer.to-ptr" => ("wp", Recipe::Reinterpret),
        "ptr.eq" => compare("ppb", "icmp eq"),
        "ptr.lt" => compare("ppb", "icmp ult"),
        "ptr.le" => compare("ppb", "icmp ule"),
        "ptr.gt" => compare("ppb", "icmp ugt"),
        "ptr.ge" => compare("ppb", "icmp uge"),
        "ptr.temporary" => ("_p", Recipe::Temporary),
        "array.alloc" | "array.stackalloc" => ("ws", Recipe::Allocate),
        "array.construct" | "string.construct" => ("pws", Direct(Op::Pack([0, 8].into()))),
        "array.ptr" | "string.ptr" => ("sp", Direct(Op::Extract(0))),
        "array.length" | "string.length" => ("sw", Direct(Op::Extract(8))),
        "array.load" => ("ws_", Recipe::ArrayLoad),
        "array.store" => ("w_su", Recipe::ArrayStore),
        "string.eq" => runtime("ssb", Routine::StringEq),
        "string.cmp" => runtime("ssd", Routine::StringCmp),
        "string.concat" => runtime("sss", Routine::StringConcat),
        "string.genid" => runtime("s", Routine::StringGenid),
        "call.c" => ("p*_", Recipe::CallC),
        "call.main" => ("pb", Recipe::CallC),
        "call.macro" => ("p__", Recipe::CallC),
        _ => return None,
    })
}

/// `first` is the shape of the first operand, which each `i` and `f` must share.
pub fn fits(letter: u8, shape: &Shape, first: &Shape) -> bool {
    let scalar = shape.scalar();
    match letter {
        b'i' => scalar.is_some_and(Scalar::is_integer) && shape == first,
        b'f' => scalar.is_some_and(Scalar::is_float) && shape == first,
        b'j' => scalar.is_some_and(Scalar::is_integer),
        b'g' => scalar.is_some_and(Scalar::is_float),
        b'b' => scalar == Some(Scalar::I8),
        b'd' => scalar == Some(Scalar::I32),
        b'w' => scalar == Some(Scalar::I64),
        b'p' => scalar == Some(Scalar::Pointer),
        b's' => *shape == slice_shape(),
        b'u' => shape.size == 0,
        _ => true,
    }
}
