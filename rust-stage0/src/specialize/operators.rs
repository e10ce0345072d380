//! The operators on scalars, with their names in dumps. `docs/ir.md` says what each does.

/// Integers wrap. A divisor is checked before, and the count of a shift is in range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    SignedDiv,
    UnsignedDiv,
    SignedRem,
    UnsignedRem,
    And,
    Or,
    Xor,
    ShiftLeft,
    SignedShiftRight,
    UnsignedShiftRight,
    FloatAdd,
    FloatSub,
    FloatMul,
    FloatDiv,
    FloatRem,
}

impl Arithmetic {
    pub fn name(self) -> &'static str {
        match self {
            Self::Add => "add",
            Self::Sub => "sub",
            Self::Mul => "mul",
            Self::SignedDiv => "div.s",
            Self::UnsignedDiv => "div.u",
            Self::SignedRem => "rem.s",
            Self::UnsignedRem => "rem.u",
            Self::And => "and",
            Self::Or => "or",
            Self::Xor => "xor",
            Self::ShiftLeft => "shl",
            Self::SignedShiftRight => "shr.s",
            Self::UnsignedShiftRight => "shr.u",
            Self::FloatAdd => "add.f",
            Self::FloatSub => "sub.f",
            Self::FloatMul => "mul.f",
            Self::FloatDiv => "div.f",
            Self::FloatRem => "rem.f",
        }
    }
}

/// With a NaN, none holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Relation {
    pub fn name(self) -> &'static str {
        match self {
            Self::Eq => "eq",
            Self::Ne => "ne",
            Self::Lt => "lt",
            Self::Le => "le",
            Self::Gt => "gt",
            Self::Ge => "ge",
        }
    }
}

/// How a comparison reads its operands. Pointers are unsigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    Signed,
    Unsigned,
    Float,
}

impl Domain {
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Signed => "s",
            Self::Unsigned => "u",
            Self::Float => "f",
        }
    }
}

/// To the shape of the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    ZeroExtend,
    SignExtend,
    Truncate,
    FloatWiden,
    FloatNarrow,
    SignedToFloat,
    UnsignedToFloat,
}

impl Conversion {
    pub fn name(self) -> &'static str {
        match self {
            Self::ZeroExtend => "extend.u",
            Self::SignExtend => "extend.s",
            Self::Truncate => "truncate",
            Self::FloatWiden => "extend.f",
            Self::FloatNarrow => "truncate.f",
            Self::SignedToFloat => "to-float.s",
            Self::UnsignedToFloat => "to-float.u",
        }
    }
}

/// What may take a back end several instructions, or a call. Conversions saturate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    Popcount,
    FloatToSigned,
    FloatToUnsigned,
    Ceil,
    Floor,
    Trunc,
    Round,
    Sqrt,
    Sin,
    Cos,
    Exp,
    Log,
    Pow,
}

impl Intrinsic {
    pub fn name(self) -> &'static str {
        match self {
            Self::Popcount => "popcount",
            Self::FloatToSigned => "to-integer.s",
            Self::FloatToUnsigned => "to-integer.u",
            Self::Ceil => "ceil",
            Self::Floor => "floor",
            Self::Trunc => "trunc",
            Self::Round => "round",
            Self::Sqrt => "sqrt",
            Self::Sin => "sin",
            Self::Cos => "cos",
            Self::Exp => "exp",
            Self::Log => "log",
            Self::Pow => "pow",
        }
    }
}
