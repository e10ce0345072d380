//! The state of specialisation: what lasts, what belongs to a batch, and the frames of one
//! function. Twin of specialize/context.llrl, which explains the fields. The twin has the reasons.

use std::collections::HashMap;
use std::rc::Rc;

use super::describe::describe_type;
use super::layout::Layouts;
use super::op::{FuncId, Place};
use super::term::{Bindings, TermId, Terms};
use super::tree::{self, Var, Variable};
use crate::base::Name;
use crate::base::diagnostic::{Code, Diagnostic, Fallible};
use crate::base::span::Span;
use crate::layout::debug_type::DebugType;
use crate::layout::shape::Shape;
use crate::layout::targets::Target;
use crate::layout::variants::Layout;
use crate::model::program::Program;
use crate::model::sharing::Sharing;
use crate::model::tree::{
    EntityId, Expr, Function, FunctionId, ModuleId, SiteId, TypeCon, VariableId,
};
use crate::model::typing::Type;

pub const LONGEST_CHAIN: u32 = 256;
pub const MOST_COPIES: u32 = 20_000;

/// A declaration, and where its body is. Each instance may have its own body for a method.
pub type Definition = (EntityId, ModuleId, Option<FunctionId>);

#[derive(Debug, Default)]
pub struct Tables {
    pub target: &'static Target,
    pub terms: Terms,
    pub layouts: Layouts,
    pub known: HashMap<TermId, FuncId>,
    pub function_count: u32,
    pub debug_types: Option<HashMap<TermId, Rc<DebugType>>>,
}

pub struct Request {
    pub key: Option<TermId>,
    pub parent: FuncId,
    pub span: Span,
    pub function: Option<tree::Function>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FrameId(pub u32);

#[derive(Clone)]
pub struct Frame<'p> {
    pub module: ModuleId,
    pub bindings: Rc<Bindings>,
    pub parent: Option<FrameId>,
    pub call: Option<(TermId, FrameId)>,
    pub substituted: &'p [VariableId],
    pub origin: Option<(Place, Span)>,
    pub returns: bool,
    pub innermost_loop: u64,
}

#[derive(Clone, Copy)]
pub enum Binding<'p> {
    Variable(Var),
    Argument(&'p Expr, FrameId),
}

#[derive(Default)]
pub struct Group<'p> {
    pub symbol: Name,
    pub in_std: bool,
    pub frames: Vec<Frame<'p>>,
    pub variables: HashMap<(FrameId, VariableId), Binding<'p>>,
    /// Each local function, with the frame that it closes over.
    pub locals: HashMap<(FrameId, FunctionId), (&'p Function, FrameId)>,
    pub known_locals: HashMap<(FrameId, FunctionId, TermId), FuncId>,
    /// How many specialisations of each local function are under way.
    pub open_locals: HashMap<(FrameId, FunctionId), u32>,
    /// How many there are in all.
    pub local_counts: HashMap<(FrameId, FunctionId), u32>,
    pub adapter_count: u32,
    pub nodes: u64,
}

pub struct Context<'p> {
    pub program: &'p Program,
    pub tables: &'p mut Tables,
    pub first: u32,
    pub requests: Vec<Request>,
    pub pending: Vec<FuncId>,
    pub counts: HashMap<Definition, u32>,
    pub variables: Vec<Variable>,
    pub current: FuncId,
    pub group: Group<'p>,
    pub sharing: Sharing<'p>,
}

impl<'p> Frame<'p> {
    pub fn new(module: ModuleId, bindings: Bindings) -> Self {
        Self {
            module,
            bindings: Rc::new(bindings),
            parent: None,
            call: None,
            substituted: &[],
            origin: None,
            returns: false,
            innermost_loop: 0,
        }
    }
}

pub fn endless(name: &str, span: Span) -> Box<Diagnostic> {
    let message = format!("the specialisation of `{name}` never ends");
    let note = format!("it needs itself at other types more than {LONGEST_CHAIN} times in a row");
    Diagnostic::new(Code::Limit, span, message)
        .with_note(note)
        .into()
}

pub fn too_many_copies(name: &str, span: Span) -> Box<Diagnostic> {
    let message = format!("the program needs more than {MOST_COPIES} copies of `{name}`");
    Diagnostic::new(Code::Limit, span, message)
        .with_note("a function is copied for each combination of types and instances")
        .into()
}

impl<'p> Context<'p> {
    pub fn frame(&self, id: FrameId) -> &Frame<'p> {
        &self.group.frames[id.0 as usize]
    }

    pub fn push_frame(&mut self, frame: Frame<'p>) -> FrameId {
        self.group.frames.push(frame);
        FrameId(self.group.frames.len() as u32 - 1)
    }

    pub fn request(&mut self, id: FuncId) -> &mut Request {
        &mut self.requests[(id.0 - self.first) as usize]
    }

    pub fn push_request(&mut self, key: Option<TermId>, span: Span) -> FuncId {
        let parent = self.current;
        self.requests.push(Request {
            key,
            parent,
            span,
            function: None,
        });
        FuncId(self.first + self.requests.len() as u32 - 1)
    }

    pub fn place_in(&self, module: ModuleId, span: Span) -> Place {
        let line = self.program.sources.file(span.file).line(span.start);
        Place { module, line }
    }

    pub fn origin(&self, frame: FrameId, span: Span) -> (Place, Span) {
        let frame = self.frame(frame);
        frame
            .origin
            .unwrap_or_else(|| (self.place_in(frame.module, span), span))
    }

    pub fn ground(&mut self, bindings: &Bindings, ty: &Type, span: Span) -> Fallible<TermId> {
        self.tables
            .terms
            .ground_type(self.program, bindings, ty, span)
    }

    pub fn shape(&mut self, ty: TermId, span: Span) -> Fallible<Shape> {
        self.tables
            .layouts
            .shape(self.program, &mut self.tables.terms, ty, span)
    }

    pub fn ground_shape(&mut self, bindings: &Bindings, ty: &Type, span: Span) -> Fallible<Shape> {
        let ty = self.ground(bindings, ty, span)?;
        self.shape(ty, span)
    }

    pub fn layout(&mut self, ty: TermId, span: Span) -> Fallible<Rc<Layout>> {
        self.shape(ty, span)?;
        self.tables
            .layouts
            .layout(self.program, &mut self.tables.terms, ty, span)
    }

    pub fn site_arguments(
        &mut self,
        frame: FrameId,
        site: SiteId,
        span: Span,
    ) -> Fallible<Vec<TermId>> {
        let frame = &self.group.frames[frame.0 as usize];
        let instantiation = &self.program.module(frame.module).typing.sites[site.0 as usize];
        self.tables
            .terms
            .ground_arguments(self.program, &frame.bindings, instantiation, span)
    }

    /// The shape of a site's one type.
    pub fn site_shape(&mut self, frame: FrameId, site: SiteId, span: Span) -> Fallible<Shape> {
        let ty = self.site_arguments(frame, site, span)?[0];
        self.shape(ty, span)
    }

    pub fn fresh_variable(&mut self, name: Name, shape: Shape) -> Var {
        let owner = self.current;
        self.variables.push(Variable {
            name,
            shape,
            owner,
            ty: None,
        });
        Var(self.variables.len() as u32 - 1)
    }

    pub fn binding(&self, frame: FrameId, id: VariableId) -> Binding<'p> {
        self.find(frame, |frame| {
            self.group.variables.get(&(frame, id)).copied()
        })
    }

    pub fn refuse_hidden_function(&mut self, frame: FrameId, id: VariableId) -> Fallible<()> {
        let module = self.program.module(self.frame(frame).module);
        let binder = &module.tree.variables[id.0 as usize];
        if let Some(fault) = binder.hidden_fault() {
            let bindings = self.frame(frame).bindings.clone();
            let ty = &module.typing.variables[id.0 as usize];
            let ty = self.ground(&bindings, ty, binder.span)?;
            if let TypeCon::Function(_) = self.tables.terms.get(ty).head {
                return Err(fault.into());
            }
        }
        Ok(())
    }

    pub fn bind_variable(&mut self, frame: FrameId, id: VariableId) -> Fallible<Var> {
        self.refuse_hidden_function(frame, id)?;
        let module = self.program.module(self.frame(frame).module);
        let binder = &module.tree.variables[id.0 as usize];
        let bindings = self.frame(frame).bindings.clone();
        let (written, span) = (&module.typing.variables[id.0 as usize], binder.span);
        let ty = self.ground(&bindings, written, span)?;
        let shape = self.shape(ty, span)?;
        let is_shown =
            self.frame(frame).origin.is_none() && shape.size > 0 && !binder.name.starts_with('@');
        let var = self.fresh_variable(binder.name.clone(), shape);
        let Tables {
            terms,
            layouts,
            debug_types,
            ..
        } = self.tables;
        if let Some(known) = debug_types.as_mut().filter(|_| is_shown) {
            let describe = || describe_type(self.program, terms, ty, span, layouts).into();
            self.variables[var.0 as usize].ty =
                Some(known.entry(ty).or_insert_with(describe).clone());
        }
        self.group
            .variables
            .insert((frame, id), Binding::Variable(var));
        Ok(var)
    }

    pub fn find<T>(&self, mut frame: FrameId, look: impl Fn(FrameId) -> Option<T>) -> T {
        loop {
            if let Some(found) = look(frame) {
                return found;
            }
            frame = self
                .frame(frame)
                .parent
                .expect("a resolved name is in scope");
        }
    }
}
