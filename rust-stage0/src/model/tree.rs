//! The core tree: a module after expansion, with every name resolved.
//!
//! Inference does not rebuild the tree. It fills a `Typing`, whose tables are indexed by the ids
//! here. Apart from `EntityId`, ids count from 0 in each module.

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
    /// An index into that module's [`Tree::entities`].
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
    /// In order of declaration; constructors follow their type, and methods their class.
    pub entities: Vec<Entity>,
    /// The top-level expressions.
    pub expressions: Vec<Expr>,
    /// By `VariableId`.
    pub variables: Vec<Binder>,
    pub function_count: u32,
    pub param_count: u32,
    pub site_count: u32,
}

#[derive(Clone, Debug)]
pub struct Binder {
    pub name: Name,
    pub span: Span,
    /// The first call in its scope where a keyword or a macro has its name.
    pub hidden_at: Option<Span>,
}

#[derive(Debug)]
pub struct Entity {
    pub name: Name,
    /// Where the name stands in the declaration.
    pub span: Span,
    pub kind: EntityKind,
}

#[derive(Debug)]
pub enum EntityKind {
    Function(Function),
    Macro(Function),
    CFunction {
        scheme: SchemeExpr,
        symbol: Name,
    },
    BuiltinOp {
        scheme: SchemeExpr,
        op: Name,
    },
    Type(TypeDecl),
    /// No other part of the tree mentions it: each use has become a copy of its body.
    Alias(Alias),
    Constructor(Constructor),
    Class(Class),
    Method {
        class: EntityId,
        function: Function,
    },
    Instance(Instance),
    /// A declaration whose fault has been reported. Uses of it are not reported again.
    Invalid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manner {
    Plain,
    Transparent,
    /// The body of a `define`, which has one type and stands at the top level.
    Monomorphic,
}

#[derive(Debug)]
pub struct Function {
    pub id: FunctionId,
    pub name: Name,
    pub span: Span,
    pub manner: Manner,
    /// `None` for a name without a parameter list.
    pub params: Option<Vec<VariableId>>,
    pub scheme: Option<SchemeExpr>,
    /// `None` only for a class's method that has no default.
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
    /// `None` for a constructor declared without parentheses.
    pub fields: Option<Vec<TypeExpr>>,
    /// Such as `:x`, one for each field; or none.
    pub labels: Vec<Name>,
    /// The op of a `builtin-type`'s constructor.
    pub op: Option<Name>,
}

#[derive(Debug)]
pub struct Class {
    pub sealed: bool,
    pub params: Vec<ParamDecl>,
    pub superclasses: Vec<ConstraintExpr>,
    pub methods: Vec<EntityId>,
    /// For each method, the positions of those that its default is sure to call.
    pub sure_calls: Vec<Vec<usize>>,
}

#[derive(Debug)]
pub struct Instance {
    pub params: Vec<ParamDecl>,
    pub head: ConstraintExpr,
    pub context: Vec<ConstraintExpr>,
    /// Each definition, with the class's method that it defines.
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
    /// Counts the parameters; it is applied to those and then the result.
    Function(u8),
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
    /// Has at least one argument.
    Apply(Box<TypeExpr>, Vec<TypeExpr>),
    /// `_`, a type to infer.
    Hole(ParamDecl),
    /// Its fault has been reported.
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
        /// Whether it was written in decimal with no minus sign, and so is no pattern of bits.
        decimal: bool,
    },
    /// Rounded once for each type.
    Float(f64, f32),
    Bool(bool),
    Char(u32),
    String(Rc<[u8]>),
}

#[derive(Debug)]
pub struct Expr {
    pub span: Span,
    pub form: ExprForm,
}

#[derive(Debug)]
pub enum ExprForm {
    /// The site's one type is the literal's.
    Literal(Literal, SiteId),
    /// `'datum`, and `\name` as a quoted use.
    Quote(Syntax),
    Variable(VariableId),
    /// The site instantiates the function's scheme.
    LocalFunction(FunctionId, SiteId),
    /// A function, C function, builtin op, constructor or method; the site instantiates its scheme.
    Global(EntityId, SiteId),
    /// The site's one type is the result's.
    Call(Box<Expr>, Vec<Expr>, SiteId),
    /// `unit` when empty. The site's one type is the tuple's.
    Tuple(Vec<Expr>, SiteId),
    Begin(Vec<Expr>),
    If(Box<Expr>, Box<Expr>, Box<Expr>),
    While(Box<Expr>, Box<Expr>),
    /// A loop with no condition and no `break`.
    Forever(Box<Expr>),
    Break,
    Continue,
    Let(Vec<Function>, Vec<Definition>, Box<Expr>),
    Match(Box<Expr>, Vec<Clause>),
    Return(Box<Expr>),
    Annotate(Box<Expr>, Box<TypeExpr>),
    /// Its fault has been reported. It has any type.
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
    /// `(let x)` has a wildcard inside.
    Bind(VariableId, Box<Pattern>),
    /// The site's one type is the literal's.
    Literal(Literal, SiteId),
    /// `None` for a bare name. The site instantiates the constructor's scheme.
    Constructor(EntityId, Option<Vec<Pattern>>, SiteId),
    /// The site's one type is the tuple's.
    Tuple(Vec<Pattern>, SiteId),
    Alternatives(Vec<Alternative>),
    /// Its fault has been reported; holds the subpatterns, which may bind variables.
    Invalid(Vec<Pattern>),
}

#[derive(Debug)]
pub struct Alternative {
    pub pattern: Pattern,
    /// Its own, in the order of the first alternative's. The clause sees those of the first.
    pub variables: Vec<VariableId>,
    /// Tells it from the others in the check of coverage.
    pub site: SiteId,
}
