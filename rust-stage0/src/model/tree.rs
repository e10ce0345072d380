//! The core tree: a module after expansion, with every name resolved. Twin of model/tree.llrl,
//! which explains the fields.

use std::rc::Rc;

use crate::base::Name;
use crate::base::span::Span;
use crate::read::sexp::Syntax;

/// An index into `Program::modules`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ModuleId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EntityId {
    pub module: ModuleId,
    pub index: u32,
}

/// A parameter, `let` variable or pattern variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VariableId(pub u32);

/// A function of any sort: top-level, local, macro or method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionId(pub u32);

/// A type variable. Inference numbers those that it adds after the written ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ParamId(pub u32);

/// A node about which inference has something to tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SiteId(pub u32);

#[derive(Debug, Default)]
pub struct Tree {
    pub entities: Vec<Entity>,
    pub expressions: Vec<Expr>,
    pub variables: Vec<Binder>,
    pub function_count: u32,
    pub param_count: u32,
    pub site_count: u32,
}

#[derive(Clone, Debug)]
pub struct Binder {
    pub name: Name,
    pub span: Span,
    pub hidden_at: Option<Span>,
}

#[derive(Debug)]
pub struct Entity {
    pub name: Name,
    pub span: Span,
    pub kind: EntityKind,
}

#[derive(Debug)]
pub enum EntityKind {
    Function(Function),
    Macro(Function),
    CFunction { scheme: SchemeExpr, symbol: Name },
    BuiltinOp { scheme: SchemeExpr, op: Name },
    Type(TypeDecl),
    Alias(Alias),
    Constructor(Constructor),
    Class(Class),
    Method { class: EntityId, function: Function },
    Instance(Instance),
    Invalid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manner {
    Plain,
    Transparent,
    Monomorphic,
}

#[derive(Debug)]
pub struct Function {
    pub id: FunctionId,
    pub name: Name,
    pub span: Span,
    pub manner: Manner,
    pub params: Option<Vec<VariableId>>,
    pub scheme: Option<SchemeExpr>,
    pub body: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TypeForm {
    Data,
    ValueData,
    CData,
    Builtin(Name),
}

#[derive(Debug)]
pub struct TypeDecl {
    pub form: TypeForm,
    pub params: Vec<ParamDecl>,
    pub constructors: Vec<EntityId>,
}

#[derive(Debug)]
pub struct Alias {
    pub params: Vec<ParamDecl>,
    pub body: TypeExpr,
}

#[derive(Debug)]
pub struct Constructor {
    pub owner: EntityId,
    pub tag: u32,
    pub fields: Option<Vec<TypeExpr>>,
    pub labels: Vec<Name>,
    pub op: Option<Name>,
}

/// `(-> A B)` or `(->? A B)` in the `where` of a class. The numbers are positions in its head.
#[derive(Clone, Debug, PartialEq)]
pub struct Dependency {
    pub weak: bool,
    pub deciders: Vec<usize>,
    pub decided: usize,
}

#[derive(Debug)]
pub struct Class {
    pub sealed: bool,
    pub params: Vec<ParamDecl>,
    pub superclasses: Vec<ConstraintExpr>,
    pub dependencies: Vec<Dependency>,
    pub methods: Vec<EntityId>,
    pub sure_calls: Vec<Vec<usize>>,
}

impl EntityKind {
    /// Those that a class declares.
    pub fn dependencies(&self) -> &[Dependency] {
        match self {
            Self::Class(class) => &class.dependencies,
            _ => &[],
        }
    }
}

#[derive(Debug)]
pub struct Instance {
    pub params: Vec<ParamDecl>,
    pub head: ConstraintExpr,
    pub context: Vec<ConstraintExpr>,
    pub methods: Vec<(EntityId, Function)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    Star,
    Arrow(Rc<[Kind]>, Rc<Kind>),
}

#[derive(Clone, Debug)]
pub struct ParamDecl {
    pub id: ParamId,
    pub name: Name,
    pub span: Span,
    pub kind: Option<Kind>,
}

/// The head of a type. `unit` is `Tuple(0)`, which is never applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeCon {
    Declared(EntityId),
    Tuple(u8),
    Function(u8),
    /// `(Dyn Class)`, which takes no arguments.
    Dyn(EntityId),
}

#[derive(Clone, Debug)]
pub struct TypeExpr {
    pub span: Span,
    pub form: TypeExprForm,
}

#[derive(Clone, Debug)]
pub enum TypeExprForm {
    Param(ParamId),
    Con(TypeCon),
    Apply(Box<TypeExpr>, Vec<TypeExpr>),
    Hole(ParamDecl),
    Invalid,
}

#[derive(Debug)]
pub struct ConstraintExpr {
    pub span: Span,
    pub class: EntityId,
    pub args: Vec<TypeExpr>,
}

#[derive(Debug)]
pub struct SchemeExpr {
    pub span: Span,
    pub params: Vec<ParamDecl>,
    pub body: TypeExpr,
    pub context: Vec<ConstraintExpr>,
}

#[derive(Clone, Debug)]
pub enum Literal {
    Integer {
        signed: bool,
        bits: u64,
        decimal: bool,
    },
    Float(f64, f32),
    Bool(bool),
    Char(u32),
    String(Rc<[u8]>),
}

impl Literal {
    /// The number that an integer or a character stands for.
    pub fn value(&self) -> i128 {
        match *self {
            Self::Integer { signed, bits, .. } if signed => (bits as i64).into(),
            Self::Integer { bits, .. } => bits.into(),
            Self::Char(scalar) => scalar.into(),
            _ => unreachable!("only integers and characters are ordered"),
        }
    }
}

#[derive(Debug)]
pub struct Expr {
    pub span: Span,
    pub form: ExprForm,
}

#[derive(Debug)]
pub enum ExprForm {
    Literal(Literal, SiteId),
    Quote(Syntax),
    Variable(VariableId),
    LocalFunction(FunctionId, SiteId),
    Global(EntityId, SiteId),
    Call(Box<Expr>, Vec<Expr>, SiteId),
    Tuple(Vec<Expr>, SiteId),
    Begin(Vec<Expr>),
    If(Box<Expr>, Box<Expr>, Box<Expr>),
    While(Box<Expr>, Box<Expr>),
    Forever(Box<Expr>),
    Break,
    Continue,
    Let(Vec<Function>, Vec<Definition>, Box<Expr>),
    Match(Box<Expr>, Vec<Clause>),
    Return(Box<Expr>),
    Annotate(Box<Expr>, Box<TypeExpr>),
    Invalid,
}

/// A variable of a `let`.
#[derive(Debug)]
pub struct Definition {
    pub variable: VariableId,
    pub annotation: Option<TypeExpr>,
    pub init: Expr,
}

#[derive(Debug)]
pub struct Clause {
    pub span: Span,
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub body: Expr,
}

#[derive(Debug)]
pub struct Pattern {
    pub span: Span,
    pub form: PatternForm,
}

#[derive(Debug)]
pub enum PatternForm {
    Wildcard,
    Bind(VariableId, Box<Pattern>),
    Literal(Literal, SiteId),
    Constructor(EntityId, Option<Vec<Pattern>>, SiteId),
    Tuple(Vec<Pattern>, SiteId),
    Range(Literal, Literal, SiteId),
    /// The type `Array`, the parts, and which of them stands for the rest.
    Array(EntityId, Vec<Pattern>, Option<usize>, SiteId),
    Prefix(Rc<[u8]>, Box<Pattern>),
    Alternatives(Vec<Alternative>),
    Invalid(Vec<Pattern>),
}

#[derive(Debug)]
pub struct Alternative {
    pub pattern: Pattern,
    pub variables: Vec<VariableId>,
    pub site: SiteId,
}
