//! The state of checking one module, and what it knows of the modules before it. Twin of
//! types/context.llrl, which explains the fields.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::faults::Faults;
use super::index::Index;
use super::poly::{Arguments, Goal, Poly, Premise, Proof};
use super::store::{BROKEN, Node, Store, Ty, UNIT};
use crate::base::Name;
use crate::base::span::Span;
use crate::model::program::Program;
use crate::model::sharing::Sharing;
use crate::model::tree::{
    Clause, Dependency, Entity, EntityId, EntityKind, Function, FunctionId, Kind, Literal,
    ModuleId, ParamId, SiteId, Tree, TypeCon,
};
use crate::model::typing::{Constraint, EntityType, Given, GivenId, Param, Type};
use crate::model::well_known::{WellKnown, library_entity, well_known};

/// A constraint that waits for its scope to close. Its proof goes to `slot` of `site`.
pub struct Wanted {
    pub goal: Goal,
    pub span: Span,
    pub site: SiteId,
    pub slot: usize,
    pub literal: bool,
    /// Whether an inner scope has put off its solution.
    pub postponed: bool,
}

#[derive(Clone)]
pub enum FunctionType {
    Unknown,
    Open(Ty, Vec<SiteId>),
    Known(Rc<Poly>),
}

/// The entities of `builtin` that the rules name.
pub struct Builtins {
    pub number: EntityId,
    pub fp_number: EntityId,
    pub err: EntityId,
    pub from_error: Option<EntityId>,
    pub bool: Ty,
    pub char: Ty,
    pub string: Ty,
    pub i32: Ty,
    pub f64: Ty,
    pub syntax: Ty,
    pub macro_result: Ty,
}

/// What inference has found about the parts of the tree.
pub struct Findings<'p> {
    pub params: Vec<Ty>,
    pub given_count: u32,
    pub functions: Vec<FunctionType>,
    pub variables: Vec<Ty>,
    pub sites: Vec<Arguments>,
    pub site_spans: Vec<Option<Span>>,
    pub higher: Vec<(Ty, Span)>,
    pub integers: Vec<(&'p Literal, Ty, Span)>,
    pub ranged: Vec<(&'p [Clause], Span)>,
}

/// The scopes that are open, outermost first.
pub struct Scopes {
    pub depth: u32,
    pub wanted: Vec<Wanted>,
    pub givens: Vec<(Goal, Proof)>,
    pub is_stated: bool,
    pub result: (Ty, Option<Span>),
}

#[derive(Default)]
pub struct Instances {
    pub visible: HashMap<EntityId, Vec<EntityId>>,
    pub indexes: HashMap<(EntityId, Option<ModuleId>), Rc<Index>>,
    /// By class, with those that it inherits.
    pub dependencies: HashMap<EntityId, Rc<[Dependency]>>,
}

#[derive(Clone, Copy)]
pub struct ShareNames {
    pub class: EntityId,
    pub instance: EntityId,
    pub function: EntityId,
}

/// A variable or a global that a shared function uses.
#[derive(Clone, Copy)]
pub struct Capture<'p> {
    pub name: &'p str,
    pub ty: Ty,
    pub span: Span,
    pub through: Option<Span>,
}

pub struct Shares<'p> {
    pub sharing: Sharing<'p>,
    pub locals: HashMap<FunctionId, &'p Function>,
    pub captures: HashMap<(SiteId, usize), Capture<'p>>,
    pub globals: Vec<(EntityId, Span, Option<Span>)>,
    pub refused: HashSet<(&'p str, u32)>,
}

pub struct Checker<'p> {
    pub program: &'p Program,
    pub module: ModuleId,
    pub tree: &'p Tree,
    pub store: Store,
    pub builtins: Builtins,
    pub declared: HashMap<EntityId, Rc<Poly>>,
    pub instances: Instances,
    pub findings: Findings<'p>,
    pub scopes: Scopes,
    pub faults: Faults,
    pub share_names: Option<ShareNames>,
    pub shares: Shares<'p>,
}

fn find_builtins(tree: &Tree, program: &Program, store: &mut Store) -> Builtins {
    let entity = |name: &str| {
        let index = tree.entities.iter().position(|found| &*found.name == name);
        EntityId {
            module: ModuleId(0),
            index: index.expect("`builtin` declares what the rules name") as u32,
        }
    };
    let mut apply = |name, args: &[Ty]| store.apply(TypeCon::Declared(entity(name)), args);
    let string = apply("String", &[]);
    let sexp = apply("Sexp", &[]);
    let syntax = apply("Syntax", &[sexp]);
    Builtins {
        number: entity("Number"),
        fp_number: entity("FPNumber"),
        err: entity("err"),
        from_error: library_entity(program, "std/internal/from-error", "FromError"),
        bool: apply("Bool", &[]),
        char: apply("Char", &[]),
        string,
        i32: apply("I32", &[]),
        f64: apply("F64", &[]),
        syntax,
        macro_result: apply("Result", &[syntax, string]),
    }
}

fn find_share_names(program: &Program) -> Option<ShareNames> {
    let named = |name| library_entity(program, "std/share", name);
    Some(ShareNames {
        class: named("Share")?,
        instance: named("Share.Proved")?,
        function: named("shared")?,
    })
}

impl<'p> Checker<'p> {
    pub fn new(program: &'p Program, module: ModuleId, tree: &'p Tree) -> Self {
        let mut store = Store::default();
        let builtin = program.modules.first().map_or(tree, |first| &first.tree);
        let builtins = find_builtins(builtin, program, &mut store);
        Self {
            program,
            module,
            tree,
            store,
            builtins,
            declared: HashMap::new(),
            instances: Instances::default(),
            findings: Findings {
                params: vec![BROKEN; tree.param_count as usize],
                given_count: 0,
                functions: vec![FunctionType::Unknown; tree.function_count as usize],
                variables: vec![BROKEN; tree.variables.len()],
                sites: vec![Arguments::default(); tree.site_count as usize],
                site_spans: vec![None; tree.site_count as usize],
                higher: Vec::new(),
                integers: Vec::new(),
                ranged: Vec::new(),
            },
            scopes: Scopes {
                depth: 0,
                wanted: Vec::new(),
                givens: Vec::new(),
                is_stated: false,
                result: (BROKEN, None),
            },
            faults: Faults::default(),
            share_names: find_share_names(program),
            shares: Shares {
                sharing: Sharing::new(program, &tree.entities),
                locals: HashMap::new(),
                captures: HashMap::new(),
                globals: Vec::new(),
                refused: HashSet::new(),
            },
        }
    }

    pub fn own(&self, index: usize) -> EntityId {
        EntityId {
            module: self.module,
            index: index as u32,
        }
    }

    pub fn entity(&self, id: EntityId) -> &'p Entity {
        if id.module == self.module {
            &self.tree.entities[id.index as usize]
        } else {
            self.program.entity(id)
        }
    }

    pub fn role_of(&self, id: EntityId) -> Option<WellKnown> {
        (id.module != self.module).then(|| well_known(self.program, id))?
    }

    pub fn fresh(&mut self) -> Ty {
        self.store
            .add(Node::Unsolved(self.scopes.depth, Kind::Star))
    }

    /// `span` is blamed if the kind is a higher one, and nothing decides the variable.
    pub fn fresh_of_kind(&mut self, kind: Kind, span: Span) -> Ty {
        let higher = kind != Kind::Star;
        let variable = self.store.add(Node::Unsolved(self.scopes.depth, kind));
        if higher {
            self.findings.higher.push((variable, span));
        }
        variable
    }

    pub fn param(&self, rigid: Ty) -> Rc<Param> {
        match self.store.node(rigid) {
            Node::Rigid(_, param) => Rc::clone(param),
            _ => unreachable!("the parameters of a scheme are rigid"),
        }
    }

    /// Makes `variable` a parameter that nobody wrote.
    pub fn make_rigid(&mut self, variable: Ty, depth: u32, name: Name, kind: Kind) {
        let id = ParamId(self.findings.params.len() as u32);
        self.findings.params.push(variable);
        let param = Rc::new(Param { id, name, kind });
        self.store.set(variable, Node::Rigid(depth, param));
    }

    pub fn premise(&mut self, goal: Goal) -> Premise {
        let id = GivenId(self.findings.given_count);
        self.findings.given_count += 1;
        Premise { id, goal }
    }

    pub fn substitute_goal(&mut self, goal: &Goal) -> Goal {
        Goal {
            class: goal.class,
            args: self.store.substitute_all(&goal.args),
        }
    }

    pub fn same_goal(&mut self, left: &Goal, right: &Goal) -> bool {
        left.class == right.class && self.store.equal_all(&left.args, &right.args)
    }

    pub fn is_share_goal(&self, goal: &Goal) -> bool {
        self.share_names.is_some_and(|it| it.class == goal.class)
    }

    /// What is known of a declaration. Its body is `BROKEN` if it is faulty.
    pub fn declaration(&mut self, id: EntityId) -> Rc<Poly> {
        if let Some(poly) = self.declared.get(&id) {
            return Rc::clone(poly);
        }
        let poly = Rc::new(if id.module == self.module {
            Poly::mono(BROKEN)
        } else {
            self.import_entity(id)
        });
        self.declared.insert(id, Rc::clone(&poly));
        poly
    }

    pub fn is_invalid(&self, id: EntityId) -> bool {
        matches!(self.entity(id).kind, EntityKind::Invalid)
    }

    fn import_entity(&mut self, id: EntityId) -> Poly {
        match self.program.entity_type(id) {
            EntityType::Value(scheme) => {
                let mut poly = self.import_context(&scheme.params, &scheme.givens);
                poly.body = self.import_type(&scheme.params, &poly.params, &scheme.body);
                poly
            }
            EntityType::Type(params) => self.import_context(params, &[]),
            EntityType::Class(class) => {
                let mut poly = self.import_context(&class.params, &[]);
                for superclass in &class.superclasses {
                    let goal = self.import_goal(&class.params, &poly.params, superclass);
                    let id = GivenId(0);
                    poly.premises.push(Premise { id, goal });
                }
                poly
            }
            EntityType::Instance(instance) => {
                let mut poly = self.import_context(&instance.params, &instance.givens);
                let head = self.import_goal(&instance.params, &poly.params, &instance.head);
                poly.head = head.args;
                poly
            }
            EntityType::Invalid => Poly::mono(BROKEN),
        }
    }

    fn import_context(&mut self, params: &[Param], givens: &[Given]) -> Poly {
        let mut poly = Poly::mono(UNIT);
        for param in params {
            let rigid = Node::Rigid(1, Rc::new(param.clone()));
            poly.params.push(self.store.add(rigid));
        }
        for given in givens {
            let goal = self.import_goal(params, &poly.params, &given.constraint);
            poly.premises.push(Premise { id: given.id, goal });
        }
        poly
    }

    fn import_goal(&mut self, params: &[Param], rigid: &[Ty], constraint: &Constraint) -> Goal {
        Goal {
            class: constraint.class,
            args: self.import_types(params, rigid, &constraint.args),
        }
    }

    fn import_types(&mut self, params: &[Param], rigid: &[Ty], types: &[Type]) -> Rc<[Ty]> {
        let import = |ty| self.import_type(params, rigid, ty);
        types.iter().map(import).collect()
    }

    fn import_type(&mut self, params: &[Param], rigid: &[Ty], ty: &Type) -> Ty {
        match ty {
            Type::Param(id) => {
                let position = params.iter().position(|param| param.id == *id);
                rigid[position.expect("a top-level scheme is closed")]
            }
            Type::Con(con) => self.store.add(Node::Con(*con)),
            Type::Apply(application) => {
                let head = self.import_type(params, rigid, &application.head);
                let args = self.import_types(params, rigid, &application.args);
                self.store.add(Node::Apply(head, args))
            }
        }
    }
}
