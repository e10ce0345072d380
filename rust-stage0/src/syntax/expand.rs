//! Macro expansion.
//!
//! In: the preprocessed data of a module, and the table of its imports.
//! Out: forms without macro calls. Calls run outermost first, and then from left to right. A node
//! that a macro made has the span of the call that the user wrote.

use std::collections::{HashMap, HashSet};

use super::form::{Form, Shape};
use super::host::{MacroCall, MacroFailure, MacroHost, macro_error};
use super::position::{Position, child_position};
use crate::base::Name;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::scope::Scope;
use crate::base::span::{Expansion, Span};
use crate::model::program::Program;
use crate::model::tree::{EntityId, EntityKind};
use crate::model::well_known::is_pattern_head;
use crate::modules::loader::LoadedModule;
use crate::modules::table::{Entry, Rank, Table, ambiguous_name};
use crate::read::sexp::{Sexp, Syntax, list_items, symbol_name};

const MAX_EXPANSION_DEPTH: u32 = 10_000;
/// How many list elements may come of one call in the source, in all the calls that follow from it.
pub const MAX_EXPANSION_SIZE: usize = 5_000_000;
/// How deep the lists that macros make may lie. Later passes recurse that far.
const MAX_NESTING: u32 = 100_000;

pub struct Expanded {
    pub forms: Vec<Form>,
    /// Whether a call failed so badly that no further macro may run.
    pub stopped: bool,
    /// The macros that were called by a name which a declaration may take.
    pub tentative_calls: HashSet<Name>,
}

/// `taken` are names in `table` that the module declares, and so are no macros.
pub fn expand_module(
    program: &mut Program,
    module: &LoadedModule,
    table: &Table,
    taken: &HashSet<Name>,
    host: &mut dyn MacroHost,
    diagnostics: &mut Vec<Diagnostic>,
) -> Expanded {
    host.begin_module(&module.path);
    let mut expander = Expander {
        program,
        table,
        host,
        diagnostics,
        taken,
        own_macros: HashMap::new(),
        local_functions: Scope::default(),
        tentative_calls: HashSet::new(),
        size: 0,
        nesting: 0,
        stopped: false,
    };
    let expand = |form: &Syntax| {
        expander.expand(
            form,
            form.location.in_file(module.file),
            Position::TopLevel,
            0,
        )
    };
    let forms = module.forms.iter().map(expand).collect();
    Expanded {
        forms,
        stopped: expander.stopped,
        tentative_calls: expander.tentative_calls,
    }
}

struct Expander<'a> {
    program: &'a mut Program,
    table: &'a Table,
    host: &'a mut dyn MacroHost,
    diagnostics: &'a mut Vec<Diagnostic>,
    taken: &'a HashSet<Name>,
    /// The macros that the module has declared so far.
    own_macros: HashMap<Name, Span>,
    /// Those in scope that take a name of `table`.
    local_functions: Scope<()>,
    tentative_calls: HashSet<Name>,
    /// The elements that have come of the present outermost call.
    size: usize,
    /// The lists round the present form.
    nesting: u32,
    stopped: bool,
}

/// What the head of a list means to expansion.
enum HeadMeaning<'a> {
    Macro(EntityId, Name),
    OwnMacro(Name, Span),
    /// At least one of its meanings is a macro.
    Ambiguous(&'a Entry),
    /// Its import was at fault, so it may or may not be a macro.
    Lost,
    Other,
}

fn with_macro_head(mut form: Form, name: Name, head: Span) -> Form {
    if head.expansion.is_none() {
        form.macro_heads.push((name, head));
    }
    form
}

fn first(list: &Syntax) -> Option<&Syntax> {
    match &list.sexp {
        Sexp::Cons(first, _) => Some(first),
        _ => None,
    }
}

/// The name in `[(name param ...) ...]`, whose head may be annotated.
fn defined_function(definition: &Syntax) -> Option<&Name> {
    let Sexp::Cons(name, rest) = &first(definition)?.sexp else {
        return None;
    };
    match symbol_name(name)? {
        keyword if &**keyword == "annotate" => symbol_name(first(first(rest)?)?),
        name => Some(name),
    }
}

impl<'a> Expander<'a> {
    /// `depth` counts the expansions in whose results `syntax` stands.
    fn expand(&mut self, syntax: &Syntax, span: Span, position: Position, depth: u32) -> Form {
        let form = |shape| Form {
            span,
            position,
            shape,
            macro_heads: Vec::new(),
        };
        let Some(items) = list_items(syntax).filter(|_| position != Position::Quoted) else {
            if depth > 0 && !self.spend_on_datum(syntax, span) {
                return form(Shape::Failed);
            }
            return form(Shape::Datum(syntax.clone()));
        };
        if depth == 0 {
            self.size = 0;
        } else if !self.spend(items.len(), span) {
            return form(Shape::Failed);
        }
        if position.expands() && !items.is_empty() {
            match self.meaning_of_head(items[0], position) {
                HeadMeaning::Macro(entity, name) => {
                    let call = MacroCall {
                        entity,
                        name,
                        form: syntax.clone(),
                        span,
                    };
                    let Some((result, inner)) = self.run(&call, depth + 1) else {
                        let head = self.span_of(items[0], span);
                        return with_macro_head(form(Shape::Failed), call.name, head);
                    };
                    let expanded = self.expand(&result, inner, position, depth + 1);
                    if self.size > MAX_EXPANSION_SIZE {
                        return form(Shape::Failed);
                    }
                    return with_macro_head(expanded, call.name, self.span_of(items[0], inner));
                }
                HeadMeaning::OwnMacro(name, declaration) => {
                    let message = format!("the macro `{name}` cannot be used in its own module");
                    let fault = Diagnostic::new(Code::Macro, span, message)
                        .with_related(declaration, "it is declared here")
                        .with_help("move it to another module, and import it");
                    self.diagnostics.push(fault);
                    return form(Shape::Failed);
                }
                HeadMeaning::Ambiguous(entry) => {
                    let head = self.span_of(items[0], span);
                    self.diagnostics.push(ambiguous_name(entry, head));
                    return form(Shape::Failed);
                }
                HeadMeaning::Lost => return form(Shape::Failed),
                HeadMeaning::Other => {}
            }
        }
        let mut parts = Vec::with_capacity(items.len());
        let mark = self.local_functions.mark();
        self.nesting += 1;
        for (index, item) in items.iter().enumerate() {
            let position = child_position(position, &items, index);
            if position == Position::Definitions {
                self.note_local_functions(item);
            }
            parts.push(self.expand(item, self.span_of(item, span), position, depth));
        }
        self.nesting -= 1;
        self.local_functions.leave(mark);
        let form = form(Shape::List(parts));
        if position == Position::TopLevel
            && form.keyword() == "macro"
            && let Some(name) = form
                .operands()
                .first()
                .and_then(|head| head.items().first())
            && let Some(symbol) = name.symbol()
        {
            self.own_macros.insert(symbol.clone(), name.span);
        }
        form
    }

    fn note_local_functions(&mut self, definitions: &Syntax) {
        for definition in list_items(definitions).unwrap_or_default() {
            if let Some(name) = defined_function(definition)
                && self.table.gives_way(name)
            {
                self.local_functions.bind(name.clone(), ());
            }
        }
    }

    /// Reports the first excess. A result that shares its parts can be huge at no cost to the macro.
    fn spend(&mut self, elements: usize, span: Span) -> bool {
        self.size += elements;
        if self.size > MAX_EXPANSION_SIZE || self.nesting > MAX_NESTING {
            self.exceed(self.size <= MAX_EXPANSION_SIZE, span);
        }
        self.size <= MAX_EXPANSION_SIZE
    }

    /// Uses up what is left of the size, which gives up the outermost call.
    fn exceed(&mut self, nested: bool, span: Span) {
        self.size = MAX_EXPANSION_SIZE + 1;
        if !std::mem::replace(&mut self.stopped, true) {
            let message = match nested {
                true => format!("macros nest lists more than {MAX_NESTING} levels deep"),
                false => format!("macros expand to more than {MAX_EXPANSION_SIZE} list elements"),
            };
            self.diagnostics
                .push(Diagnostic::new(Code::Limit, span, message));
        }
    }

    fn spend_on_datum(&mut self, mut datum: &Syntax, span: Span) -> bool {
        while let Sexp::Cons(item, rest) = &datum.sexp {
            self.nesting += 1;
            let fits = self.spend(1, span) && self.spend_on_datum(item, span);
            self.nesting -= 1;
            if !fits {
                return false;
            }
            datum = rest;
        }
        true
    }

    /// A macro can forge any location, so only one that lies in the file is believed.
    fn span_of(&self, syntax: &Syntax, parent: Span) -> Span {
        let location = syntax.location;
        let length = self.program.sources.file(parent.file).text.len();
        let written = location.start < location.end && location.end as usize <= length;
        if written {
            location.in_file(parent.file)
        } else {
            parent
        }
    }

    /// Whether a call of `name`, a macro that the prelude or a pattern supplies, means something else.
    fn gives_way(&self, name: &str, head: &Syntax, position: Position) -> bool {
        let written = head.location.start < head.location.end;
        self.taken.contains(name)
            || (written && self.local_functions.find(name).is_some())
            || (position != Position::TopLevel
                && super::position::declares_only(name)
                && self.table.is_from_prelude(name))
    }

    fn is_macro(&self, id: EntityId) -> bool {
        matches!(self.program.entity(id).kind, EntityKind::Macro(_))
    }

    fn expands_at(&self, position: Position, id: EntityId) -> bool {
        !(position == Position::Pattern && is_pattern_head(self.program, id))
    }

    fn meaning_of_head(&mut self, head: &Syntax, position: Position) -> HeadMeaning<'a> {
        match &head.sexp {
            Sexp::Symbol(name) => self.meaning_of_name(name, head, position),
            Sexp::Use(captured) => match self.program.captured_entity(*captured) {
                Some(id) if self.is_macro(id) && self.expands_at(position, id) => {
                    HeadMeaning::Macro(id, self.program.entity(id).name.clone())
                }
                _ => HeadMeaning::Other,
            },
            _ => HeadMeaning::Other,
        }
    }

    fn meaning_of_name(
        &mut self,
        name: &Name,
        head: &Syntax,
        position: Position,
    ) -> HeadMeaning<'a> {
        if self.table.lost.contains(name) {
            return HeadMeaning::Lost;
        }
        if let Some(&span) = self.own_macros.get(name) {
            return HeadMeaning::OwnMacro(name.clone(), span);
        }
        let entry = self.table.entry(name);
        let Some(entry) = entry.filter(|it| it.meanings().any(|id| self.is_macro(id))) else {
            return HeadMeaning::Other;
        };
        if entry.rank() != Rank::Named {
            if self.gives_way(name, head, position) {
                return HeadMeaning::Other;
            }
            self.tentative_calls.insert(name.clone());
        }
        match entry.is_ambiguous() {
            true => HeadMeaning::Ambiguous(entry),
            false if self.expands_at(position, entry.entity) => {
                HeadMeaning::Macro(entry.entity, name.clone())
            }
            false => HeadMeaning::Other,
        }
    }

    fn span_of_result(&mut self, call: &MacroCall) -> Span {
        let id = self.program.sources.add_expansion(Expansion {
            name: call.name.clone(),
            call: call.span,
        });
        Span {
            expansion: Some(id),
            ..call.span
        }
    }

    /// Gives the result and its span, or reports a failure.
    fn run(&mut self, call: &MacroCall, depth: u32) -> Option<(Syntax, Span)> {
        if self.stopped {
            return None;
        }
        let outcome = if depth > MAX_EXPANSION_DEPTH {
            let message = format!("macros expand more than {MAX_EXPANSION_DEPTH} levels deep");
            Err(MacroFailure::Fatal(
                Diagnostic::new(Code::Limit, call.span, message).into(),
            ))
        } else {
            self.host.expand(self.program, call)
        };
        match outcome {
            Ok(result) => return Some((result, self.span_of_result(call))),
            Err(MacroFailure::Endless { nested }) => {
                let span = self.span_of_result(call);
                self.exceed(nested, span);
            }
            Err(MacroFailure::Refused(text)) => self
                .diagnostics
                .push(macro_error(call, &format!("failed: {text}"))),
            Err(MacroFailure::Fatal(fault)) => {
                self.diagnostics.push(*fault);
                self.stopped = true;
            }
        }
        None
    }
}
