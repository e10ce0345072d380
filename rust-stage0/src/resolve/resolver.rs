//! The state of resolution: scopes, look-up of names, ids and the reporting of faults.

use crate::base::Name;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::scope::Scope;
use crate::base::span::Span;
use crate::model::program::Program;
use crate::model::tree::*;
use crate::modules::table::{MAX_SUGGESTIONS, Table, ambiguous_name, suggest};
use crate::read::sexp::Sexp;
use crate::read::token::are_digits;
use crate::syntax::form::{Form, Shape};
use crate::syntax::position::declares_only;

/// The most parameters, arguments, elements or fields.
pub const MAX_ARITY: usize = 16;

const EXPR_KEYWORDS: [&str; 9] = [
    "begin", "if", "while", "break", "continue", "let", "match", "return", "unit",
];

pub const DECLARATION_KEYWORDS: [&str; 15] = [
    "function",
    "transparent-function",
    "macro",
    "c-function",
    "builtin-op",
    "data",
    "value-data",
    "c-data",
    "builtin-type",
    "type-alias",
    "class",
    "sealed-class",
    "instance",
    "import",
    "export",
];

/// What a name means.
#[derive(Clone, Copy)]
pub enum Meaning {
    Variable(VariableId),
    Function(FunctionId),
    Param(ParamId),
    Entity(EntityId),
}

/// Decides where a name may stand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sort {
    Value,
    Constructor,
    Type,
    Class,
    Macro,
    Instance,
    /// As what is wanted: any sort.
    Any,
}

impl Sort {
    fn noun(self) -> &'static str {
        match self {
            Self::Value => "value",
            Self::Constructor => "constructor",
            Self::Type => "type",
            Self::Class => "class",
            Self::Macro => "macro",
            Self::Instance => "named instance",
            Self::Any => "name",
        }
    }

    fn fits(self, wanted: Sort) -> bool {
        self == wanted
            || wanted == Sort::Any
            || (self == Sort::Constructor && wanted == Sort::Value)
    }
}

/// What a `break` or a `continue` would find.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum LoopScope {
    #[default]
    None,
    Inside {
        breaks: bool,
    },
    BeyondFunction,
}

/// The ways out of the present expression.
#[derive(Clone, Copy, Default)]
pub struct Exits {
    pub function: bool,
    pub loop_scope: LoopScope,
}

/// A top-level form, with what it declares.
pub struct Declaration<'a> {
    pub form: &'a Form,
    pub id: EntityId,
    /// The constructors of a type, or the methods of a class.
    pub members: Vec<(EntityId, &'a Form)>,
}

pub struct Resolver<'a> {
    pub program: &'a Program,
    /// The `stable_hash` of the module's path.
    pub path_hash: u64,
    pub table: &'a mut Table,
    pub diagnostics: &'a mut Vec<Diagnostic>,
    pub tree: Tree,
    /// Of the module's own entities, which are known before their definitions.
    pub sorts: Vec<Sort>,
    pub locals: Scope<(Meaning, Span)>,
    /// The variables of the `let`s whose definitions we are in, and which are not seen there.
    pub pending: Scope<Span>,
    /// The entities whose names stand at the head of a keyword's form or a macro's call.
    pub hidden_entities: Vec<(EntityId, Span)>,
    pub exits: Exits,
    /// Whether `_` may stand for a type.
    pub holes: bool,
    /// Whether the present declaration has a fault for which the tree has no `Invalid` node.
    pub damaged: bool,
    /// Whether it has a malformed binder, so that an unknown name in it may be no fault of its own.
    pub blind: bool,
    /// The type or alias that is being defined.
    pub type_head: Option<EntityId>,
}

impl Resolver<'_> {
    pub fn site(&mut self) -> SiteId {
        self.tree.site_count += 1;
        SiteId(self.tree.site_count - 1)
    }

    pub fn new_function(&mut self) -> FunctionId {
        self.tree.function_count += 1;
        FunctionId(self.tree.function_count - 1)
    }

    pub fn new_param(&mut self) -> ParamId {
        self.tree.param_count += 1;
        ParamId(self.tree.param_count - 1)
    }

    pub fn new_variable(&mut self, binder: Binder) -> VariableId {
        self.tree.variables.push(binder);
        VariableId(self.tree.variables.len() as u32 - 1)
    }

    pub fn entity(&self, id: EntityId) -> &Entity {
        match id.module == self.program.next_id() {
            true => &self.tree.entities[id.index as usize],
            false => self.program.entity(id),
        }
    }

    pub fn report(&mut self, code: Code, span: Span, message: impl Into<String>) {
        self.diagnostics.push(Diagnostic::new(code, span, message));
    }

    /// Reports that `form` is not `what`.
    pub fn expected(&mut self, form: &Form, what: &str) {
        if !matches!(form.shape, Shape::Failed) {
            self.report(
                Code::Syntax,
                form.span,
                format!("expected {what}, found {}", form.describe()),
            );
        }
    }

    /// Reports that a special form does not have the given `shape`.
    pub fn malformed(&mut self, form: &Form, shape: &str) {
        let fault = Diagnostic::new(
            Code::Syntax,
            form.span,
            format!("malformed `{}`", form.keyword()),
        );
        self.diagnostics
            .push(fault.with_help(format!("it is written `{shape}`")));
    }

    /// Reports, and returns false, if there are too many `things`.
    pub fn check_arity(&mut self, span: Span, count: usize, things: &str) -> bool {
        self.check_count(span, count, MAX_ARITY, things)
    }

    pub fn check_count(&mut self, span: Span, count: usize, most: usize, things: &str) -> bool {
        if count > most {
            let message = format!("there are {count} {things}, and at most {most} are supported");
            self.report(Code::Limit, span, message);
        }
        count <= most
    }

    /// The name that `form` declares or binds.
    pub fn binder(&mut self, form: &Form, what: &str) -> Option<Binder> {
        let Some(name) = form.symbol() else {
            self.expected(form, &format!("the name of {what}"));
            self.damaged = true;
            self.blind = true;
            return None;
        };
        Some(Binder {
            name: name.clone(),
            span: form.span,
            hidden_at: None,
        })
    }

    /// Binds a name in the group that started at the mark `group`.
    pub fn bind(&mut self, group: usize, binder: &Binder, meaning: Meaning) {
        if let Some(&(_, first)) = self.locals.find_since(group, &binder.name) {
            let fault = Diagnostic::new(
                Code::Duplicate,
                binder.span,
                format!("`{}` is bound twice", binder.name),
            );
            self.diagnostics
                .push(fault.with_related(first, "it is first bound here"));
            self.damaged = true;
        }
        self.locals
            .bind(binder.name.clone(), (meaning, binder.span));
    }

    /// Binds them as one group.
    pub fn bind_variables(&mut self, ids: &[VariableId]) {
        let group = self.locals.mark();
        for &id in ids {
            let binder = self.tree.variables[id.0 as usize].clone();
            self.bind(group, &binder, Meaning::Variable(id));
        }
    }

    pub fn sort(&self, meaning: Meaning) -> Sort {
        match meaning {
            Meaning::Variable(_) | Meaning::Function(_) => Sort::Value,
            Meaning::Param(_) => Sort::Type,
            Meaning::Entity(id) if id.module == self.program.next_id() => {
                self.sorts[id.index as usize]
            }
            Meaning::Entity(id) => match self.program.entity(id).kind {
                EntityKind::Macro(_) => Sort::Macro,
                EntityKind::Type(_) | EntityKind::Alias(_) => Sort::Type,
                EntityKind::Constructor(_) => Sort::Constructor,
                EntityKind::Class(_) => Sort::Class,
                EntityKind::Instance(_) => Sort::Instance,
                _ => Sort::Value,
            },
        }
    }

    pub fn find(&self, name: &str) -> Option<Meaning> {
        match self.locals.find(name) {
            Some(&(meaning, _)) => Some(meaning),
            None if self.table.lost.contains(name) => None,
            None => self.table.find_sole(name).map(Meaning::Entity),
        }
    }

    /// The entity that a symbol or captured use means, if it means one. Nothing is reported.
    pub fn find_entity(&self, form: &Form) -> Option<EntityId> {
        match form.sexp()? {
            Sexp::Symbol(name) => match self.find(name)? {
                Meaning::Entity(id) => Some(id),
                _ => None,
            },
            &Sexp::Use(captured) => self.program.captured_entity(captured),
            _ => None,
        }
    }

    /// Whether `form` is the symbol `word`, and that names nothing of the `wanted` sort.
    pub fn is_keyword(&self, word: &str, form: &Form, wanted: Sort) -> bool {
        form.is_symbol(word)
            && match self.find(word) {
                Some(meaning) => !self.sort(meaning).fits(wanted),
                None => !self.table.lost.contains(word),
            }
    }

    /// What a symbol or captured use means. Reports it if that is nothing of the `wanted` sort.
    pub fn look_up(&mut self, form: &Form, wanted: Sort) -> Option<Meaning> {
        let (meaning, name) = match form.sexp() {
            // A module may have a `load` of its own, and still read cells.
            Some(Sexp::Symbol(name))
                if self.table.displaced.contains_key(name) && self.spelling(form.span) == "~" =>
            {
                (Meaning::Entity(self.table.displaced[name]), name.clone())
            }
            Some(Sexp::Symbol(name)) => match self.find(name) {
                Some(meaning) => (meaning, name.clone()),
                None => {
                    self.unknown(name, form.span, wanted);
                    return None;
                }
            },
            Some(&Sexp::Use(captured)) => match self.program.captured_entity(captured) {
                Some(id) => (Meaning::Entity(id), self.entity(id).name.clone()),
                None => {
                    let message =
                        "a macro captured a local name, which cannot be used in its expansion";
                    self.report(Code::Unresolved, form.span, message);
                    return None;
                }
            },
            _ => {
                self.expected(form, &format!("a {}", wanted.noun()));
                return None;
            }
        };
        let found = self.sort(meaning);
        if found.fits(wanted) {
            return Some(meaning);
        }
        let message = format!("`{name}` is a {}, not a {}", found.noun(), wanted.noun());
        let mut fault = Diagnostic::new(Code::Unresolved, form.span, message);
        if let Some(&(_, span)) = self.locals.find(&name).filter(|_| form.symbol().is_some()) {
            fault = fault.with_related(span, "it is bound here");
        }
        let help = match (wanted, found) {
            (Sort::Constructor, Sort::Value) => Some(binding_help(&name)),
            (Sort::Value, Sort::Macro) if declares_only(&name) => {
                Some(format!("`{name}` stands only at the top level of a module"))
            }
            (Sort::Value, Sort::Macro) => Some(format!(
                "a macro stands first in its call, as in `({name} ...)`"
            )),
            _ => None,
        };
        fault.help.extend(help);
        self.diagnostics.push(fault);
        None
    }

    /// For the sorts that no local name has.
    pub fn look_up_entity(&mut self, form: &Form, wanted: Sort) -> Option<EntityId> {
        match self.look_up(form, wanted)? {
            Meaning::Entity(id) => Some(id),
            _ => None,
        }
    }

    fn unknown(&mut self, name: &Name, span: Span, wanted: Sort) {
        if self.blind || self.table.incomplete || self.table.lost.contains(name) {
            return;
        }
        if let Some(entry) = self.table.find_ambiguous(name) {
            return self.diagnostics.push(ambiguous_name(entry, span));
        }
        let noun = if wanted == Sort::Value {
            "name"
        } else {
            wanted.noun()
        };
        let mut fault = Diagnostic::new(Code::Unresolved, span, format!("unknown {noun} `{name}`"));
        if let Some(&variable) = self.pending.find(name).filter(|_| wanted == Sort::Value) {
            fault = fault
                .with_related(variable, "only the body of the `let` sees this variable")
                .with_help("use `let*`, or nest one `let` in another");
        } else if let Some(note) = misplaced_keyword(name, wanted) {
            fault = fault.with_note(note);
        } else if let Some(literal) = respelt_integer(name) {
            fault = fault.with_help(format!("this integer is written `{literal}`"));
        } else if let Some(word) = native_word(name, wanted) {
            fault = fault.with_help(format!("did you mean `{word}`?"));
        } else if let Some(help) = self.postfix_help(name, wanted) {
            fault = fault.with_help(help);
        } else {
            fault = fault.with_import_hint(&**name);
            if self.diagnostics.len() < MAX_SUGGESTIONS {
                fault = suggest(fault, name, &self.candidates(wanted));
            }
            if wanted == Sort::Constructor {
                fault = fault.with_help(binding_help(name));
            } else if wanted == Sort::Type && name.len() == 1 {
                fault = fault.with_help(self.type_variable_help(name));
            }
        }
        self.diagnostics.push(fault);
    }

    /// For `line!`, where `line` is a variable.
    fn postfix_help(&self, name: &str, wanted: Sort) -> Option<String> {
        let stem = name.strip_suffix(['!', '?'])?;
        let mark = &name[stem.len()..];
        (wanted == Sort::Value && matches!(self.find(stem), Some(Meaning::Variable(_)))).then(
            || {
                format!(
                    "`{name}` is one name; to apply `{mark}` to the variable, write `{stem} {mark}`"
                )
            },
        )
    }

    fn type_variable_help(&self, name: &str) -> String {
        match self.type_head {
            Some(id) => {
                let head = &self.entity(id).name;
                format!("a type declares its variables after its name, as in `({head} {name})`")
            }
            None => format!("a type variable is declared with `(forall {name})`"),
        }
    }

    /// The visible names that could stand where the `wanted` sort does.
    fn candidates(&self, wanted: Sort) -> Vec<Name> {
        let mut names = self.table.names();
        names.extend(self.locals.names().cloned());
        names.retain(|name| {
            let sort = self.find(name).map(|meaning| self.sort(meaning));
            sort.is_some_and(|sort| {
                sort.fits(wanted) || (sort == Sort::Macro && wanted == Sort::Value)
            })
        });
        if wanted == Sort::Value {
            names.extend(
                EXPR_KEYWORDS
                    .into_iter()
                    .chain(DECLARATION_KEYWORDS)
                    .map(Name::from),
            );
        }
        names
    }
}

/// Where a keyword belongs that has been taken for a name.
fn misplaced_keyword(name: &str, wanted: Sort) -> Option<String> {
    Some(match (wanted, name) {
        (Sort::Type, "_") => {
            "`_` is a type to infer only in the annotation of an expression or a variable".into()
        }
        (Sort::Value, "unquote") => {
            "a comma has a meaning only after a backquote; spaces separate items".into()
        }
        (Sort::Value, ":when") => "a guard is written `[pattern :when condition expr ...]`".into(),
        (Sort::Value, "break" | "continue") => format!("it is written `({name})`"),
        (Sort::Value, _) if DECLARATION_KEYWORDS.contains(&name) => {
            format!("`{name}` is a keyword only at the top level of a module")
        }
        _ => return None,
    })
}

/// Our word for one of another language.
fn native_word(name: &str, wanted: Sort) -> Option<&'static str> {
    Some(match (wanted, name) {
        (Sort::Value | Sort::Constructor, "true") => "#t",
        (Sort::Value | Sort::Constructor, "false") => "#f",
        (Sort::Constructor, "else") => "_",
        (Sort::Value, "==") => "=",
        (Sort::Value, "!=" | "/=" | "<>") => "ne?",
        (Sort::Value, "&&") => "and",
        (Sort::Value, "||") => "or",
        (Sort::Value, "defun" | "defn") => "function",
        (Sort::Type, "Int" | "int") => "I32",
        (Sort::Type, "Float" | "float" | "Double" | "double") => "F64",
        _ => return None,
    })
}

/// `#xff` for `0xff`, and so on.
fn respelt_integer(name: &str) -> Option<String> {
    let (written, digits) = name.split_at_checked(2)?;
    let (mark, radix) = match written {
        "0x" | "0X" => ("#x", 16),
        "0o" => ("#o", 8),
        "0b" => ("#b", 2),
        _ => return None,
    };
    are_digits(radix, digits).then(|| format!("{mark}{digits}"))
}

fn binding_help(name: &str) -> String {
    format!("to bind a variable in a pattern, write `(let {name})`")
}
