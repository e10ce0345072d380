//! The strings of `builtin-op`: what each needs of its operands, and how it is built.

use super::op::{Op, Routine};
use super::operators::{Arithmetic, Conversion, Domain, Intrinsic, Relation};
use crate::layout::shape::{Scalar, Shape, slice_shape};
use crate::read::token::are_digits;

pub enum Recipe {
    /// One operation on the operands as they are.
    Direct(Op),
    /// `signed` and the operator, behind the checks that panic.
    Divide(bool, Arithmetic),
    Shift(Arithmetic),
    /// To another width of integer; whether it extends the sign.
    Resize(bool),
    ResizeFloat,
    Reinterpret,
    SizeOf,
    AlignOf,
    HoldsPointers,
    Shareable,
    /// A hash of the type's name and arguments.
    TypeId,
    Site,
    TargetFact,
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
    /// To the field at this position, of a `data` type with one constructor.
    FieldStore(usize),
    CallC,
    /// The word that belongs to the top-level function.
    Static,
}

/// Gives the op's recipe and its signature: a letter of [`fits`] for each operand, then one for
/// the result. A `*` stands for any further operands.
pub fn look_up(name: &str) -> Option<(&'static str, Recipe)> {
    use Recipe::Direct;
    let integer = |operator| ("iii", Direct(Op::Arithmetic(operator)));
    let float = |operator| ("fff", Direct(Op::Arithmetic(operator)));
    let compare = |signature, relation, domain| (signature, Direct(Op::Compare(relation, domain)));
    let convert = |signature, operator| (signature, Direct(Op::Convert(operator)));
    let intrinsic = |signature, name| (signature, Direct(Op::Intrinsic(name)));
    let runtime = |signature, routine| (signature, Direct(Op::Runtime(routine)));
    Some(match name {
        "no-op" | "bitcast" | "reinterpret" => ("__", Recipe::Reinterpret),
        "size-of" => ("*w", Recipe::SizeOf),
        "holds-pointers" => ("*b", Recipe::HoldsPointers),
        "shareable" => ("*b", Recipe::Shareable),
        "align-of" => ("*w", Recipe::AlignOf),
        "type-id" => ("*w", Recipe::TypeId),
        "site" => ("p", Recipe::Site),
        "target.fact" => ("sw", Recipe::TargetFact),
        "not" => ("bb", Recipe::Not),
        "and" => ("bbb", Recipe::And),
        "or" => ("bbb", Recipe::Or),
        "panic" => ("s_", Recipe::Panic),
        "integer.eq" => compare("iib", Relation::Eq, Domain::Unsigned),
        "signed.lt" => compare("iib", Relation::Lt, Domain::Signed),
        "signed.le" => compare("iib", Relation::Le, Domain::Signed),
        "signed.gt" => compare("iib", Relation::Gt, Domain::Signed),
        "signed.ge" => compare("iib", Relation::Ge, Domain::Signed),
        "unsigned.lt" => compare("iib", Relation::Lt, Domain::Unsigned),
        "unsigned.le" => compare("iib", Relation::Le, Domain::Unsigned),
        "unsigned.gt" => compare("iib", Relation::Gt, Domain::Unsigned),
        "unsigned.ge" => compare("iib", Relation::Ge, Domain::Unsigned),
        "signed.add" | "unsigned.add" => integer(Arithmetic::Add),
        "signed.sub" | "unsigned.sub" => integer(Arithmetic::Sub),
        "signed.mul" | "unsigned.mul" => integer(Arithmetic::Mul),
        "signed.div" => ("iii", Recipe::Divide(true, Arithmetic::SignedDiv)),
        "signed.rem" => ("iii", Recipe::Divide(true, Arithmetic::SignedRem)),
        "unsigned.div" => ("iii", Recipe::Divide(false, Arithmetic::UnsignedDiv)),
        "unsigned.rem" => ("iii", Recipe::Divide(false, Arithmetic::UnsignedRem)),
        "integer.and" => integer(Arithmetic::And),
        "integer.or" => integer(Arithmetic::Or),
        "integer.xor" => integer(Arithmetic::Xor),
        "integer.shl" => ("iii", Recipe::Shift(Arithmetic::ShiftLeft)),
        "integer.lshr" => ("iii", Recipe::Shift(Arithmetic::UnsignedShiftRight)),
        "integer.ashr" => ("iii", Recipe::Shift(Arithmetic::SignedShiftRight)),
        "integer.complement" => ("ii", Recipe::Complement),
        "integer.popcount" => intrinsic("ii", Intrinsic::Popcount),
        "integer.trunc" | "unsigned.ext" => ("ij", Recipe::Resize(false)),
        "signed.ext" => ("ij", Recipe::Resize(true)),
        "signed.to-float" => convert("ig", Conversion::SignedToFloat),
        "unsigned.to-float" => convert("ig", Conversion::UnsignedToFloat),
        "float.to-signed" => intrinsic("fj", Intrinsic::FloatToSigned),
        "float.to-unsigned" => intrinsic("fj", Intrinsic::FloatToUnsigned),
        "float.trunc" | "float.ext" => ("fg", Recipe::ResizeFloat),
        "float.eq" => compare("ffb", Relation::Eq, Domain::Float),
        "float.lt" => compare("ffb", Relation::Lt, Domain::Float),
        "float.le" => compare("ffb", Relation::Le, Domain::Float),
        "float.gt" => compare("ffb", Relation::Gt, Domain::Float),
        "float.ge" => compare("ffb", Relation::Ge, Domain::Float),
        "float.add" => float(Arithmetic::FloatAdd),
        "float.sub" => float(Arithmetic::FloatSub),
        "float.mul" => float(Arithmetic::FloatMul),
        "float.div" => float(Arithmetic::FloatDiv),
        "float.rem" => float(Arithmetic::FloatRem),
        "real.ceil" => intrinsic("ff", Intrinsic::Ceil),
        "real.floor" => intrinsic("ff", Intrinsic::Floor),
        "real.trunc" => intrinsic("ff", Intrinsic::Trunc),
        "real.round" => intrinsic("ff", Intrinsic::Round),
        "math.sqrt" => intrinsic("ff", Intrinsic::Sqrt),
        "math.sin" => intrinsic("ff", Intrinsic::Sin),
        "math.cos" => intrinsic("ff", Intrinsic::Cos),
        "math.exp" => intrinsic("ff", Intrinsic::Exp),
        "math.log" => intrinsic("ff", Intrinsic::Log),
        "math.pow" => intrinsic("fff", Intrinsic::Pow),
        "ptr" | "non-null" => ("_p", Recipe::Cell),
        "null" => ("p", Direct(Op::Bits(0))),
        "syntax" => ("_p", Recipe::Syntax),
        "ptr.load" => ("p_", Direct(Op::Load(0))),
        "ptr.store" => ("_pu", Direct(Op::Store(0))),
        "ptr.offset" => ("wpp", Recipe::Offset),
        "ptr.copy" => ("pwpu", Recipe::Copy(false)),
        "ptr.move" => ("pwpu", Recipe::Copy(true)),
        "ptr.cast" => ("pp", Recipe::Reinterpret),
        "ptr.to-integer" => ("pw", Recipe::Reinterpret),
        "integer.to-ptr" => ("wp", Recipe::Reinterpret),
        "ptr.eq" => compare("ppb", Relation::Eq, Domain::Unsigned),
        "ptr.lt" => compare("ppb", Relation::Lt, Domain::Unsigned),
        "ptr.le" => compare("ppb", Relation::Le, Domain::Unsigned),
        "ptr.gt" => compare("ppb", Relation::Gt, Domain::Unsigned),
        "ptr.ge" => compare("ppb", Relation::Ge, Domain::Unsigned),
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
        "static" => ("p", Recipe::Static),
        "call.c" => ("p*_", Recipe::CallC),
        "call.main" => ("pb", Recipe::CallC),
        "call.macro" => ("p__", Recipe::CallC),
        _ => {
            let digits = name
                .strip_prefix("field.store.")
                .filter(|it| are_digits(10, it))?;
            ("_pu", Recipe::FieldStore(digits.parse().ok()?))
        }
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
