//! Types during inference: a graph with union-find links and Rémy's levels.
//!
//! A type may share its parts, so that its printed form is exponentially larger. Every walk here
//! visits a node once.

use std::collections::HashSet;
use std::rc::Rc;

use crate::model::tree::{Kind, TypeCon};
use crate::model::typing::Param;

/// The largest printed form of a type.
pub const MOST_TYPE_NODES: u32 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ty(pub u32);

/// The type of whatever has had its fault reported. It agrees with every type.
pub const BROKEN: Ty = Ty(0);
pub const UNIT: Ty = Ty(1);

/// The number in a variable is the depth of the scope that it belongs to.
#[derive(Clone, Debug)]
pub enum Node {
    Unsolved(u32, Kind),
    Rigid(u32, Rc<Param>),
    Link(Ty),
    Con(TypeCon),
    Apply(Ty, Rc<[Ty]>),
    Broken,
}

/// The head of an application, and its arguments.
pub type Spine = (Ty, Rc<[Ty]>);

/// What a walk over some types found.
#[derive(Default)]
pub struct Survey {
    /// Unsolved and rigid, each once, from left to right.
    pub variables: Vec<Ty>,
    pub broken: bool,
    pub too_large: bool,
}

pub struct Store {
    nodes: Vec<Node>,
    /// For each node, the last walk that saw it and what that walk found.
    visits: Vec<(u32, u32)>,
    walk: u32,
    /// The nodes that have changed since `begin`, as they were.
    pub trail: Vec<(Ty, Node)>,
    /// How often a fault has been excused.
    pub poisonings: u32,
    /// How often an application has been split, to agree with a shorter one.
    pub splits: u32,
    /// Pairs of applications that unify only through a broken part.
    pub excused: HashSet<(u32, u32)>,
    /// The variables that are the types of numeric literals.
    pub numbers: HashSet<u32>,
}

impl Default for Store {
    fn default() -> Self {
        Self {
            nodes: vec![Node::Broken, Node::Con(TypeCon::Tuple(0))],
            visits: vec![(0, 0); 2],
            walk: 0,
            trail: Vec::new(),
            poisonings: 0,
            splits: 0,
            excused: HashSet::new(),
            numbers: HashSet::new(),
        }
    }
}

impl Store {
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    pub fn add(&mut self, node: Node) -> Ty {
        self.nodes.push(node);
        self.visits.push((0, 0));
        Ty(self.nodes.len() as u32 - 1)
    }

    pub fn node(&self, ty: Ty) -> &Node {
        &self.nodes[ty.0 as usize]
    }

    pub fn set(&mut self, ty: Ty, node: Node) {
        let old = std::mem::replace(&mut self.nodes[ty.0 as usize], node);
        self.trail.push((ty, old));
    }

    pub fn begin(&mut self) {
        self.trail.clear();
    }

    /// Takes back every change since `begin`.
    pub fn undo(&mut self) {
        while let Some((ty, node)) = self.trail.pop() {
            self.nodes[ty.0 as usize] = node;
        }
    }

    /// Follows links, and shortens them.
    pub fn find(&mut self, ty: Ty) -> Ty {
        let Node::Link(next) = *self.node(ty) else {
            return ty;
        };
        let end = self.find(next);
        if end != next {
            self.set(ty, Node::Link(end));
        }
        end
    }

    /// The node at the end of the links.
    pub fn view(&mut self, ty: Ty) -> Node {
        let ty = self.find(ty);
        self.node(ty).clone()
    }

    pub fn apply(&mut self, con: TypeCon, args: &[Ty]) -> Ty {
        let head = self.add(Node::Con(con));
        if args.is_empty() {
            return head;
        }
        self.add(Node::Apply(head, args.into()))
    }

    pub fn function(&mut self, params: &[Ty], result: Ty) -> Ty {
        let con = TypeCon::Function(params.len() as u8);
        self.apply(con, &[params, &[result]].concat())
    }

    /// The constructor that a type is, or is an application of.
    pub fn head(&mut self, ty: Ty) -> Option<TypeCon> {
        match self.view(ty) {
            Node::Con(con) => Some(con),
            Node::Apply(head, _) => self.head(head),
            _ => None,
        }
    }

    /// The head and all the arguments of an application, whose own head may be one too.
    pub fn spine(&mut self, head: Ty, args: Rc<[Ty]>) -> Spine {
        match self.view(head) {
            Node::Apply(inner, first) => self.spine(inner, [first, args].concat().into()),
            _ => (head, args),
        }
    }

    /// Leaves only the last `count` arguments, and applies the head to the others.
    pub fn split(&mut self, count: usize, (head, args): Spine) -> Spine {
        if args.len() <= count {
            return (head, args);
        }
        self.splits += 1;
        let (first, last) = args.split_at(args.len() - count);
        (self.add(Node::Apply(head, first.into())), last.into())
    }

    pub fn arguments(&mut self, ty: Ty) -> Rc<[Ty]> {
        match self.view(ty) {
            Node::Apply(head, args) => self.spine(head, args).1,
            _ => Rc::default(),
        }
    }

    /// The parameters and then the result, if this is the type of a function.
    pub fn function_parts(&mut self, ty: Ty) -> Option<Rc<[Ty]>> {
        matches!(self.head(ty), Some(TypeCon::Function(_))).then(|| self.arguments(ty))
    }

    fn recall(&self, ty: Ty) -> Option<u32> {
        let (walk, found) = self.visits[ty.0 as usize];
        (walk == self.walk).then_some(found)
    }

    fn remember(&mut self, ty: Ty, found: u32) {
        self.visits[ty.0 as usize] = (self.walk, found);
    }

    pub fn survey(&mut self, types: &[Ty]) -> Survey {
        self.walk += 1;
        let mut survey = Survey::default();
        for &ty in types {
            survey.too_large |= self.measure(ty, &mut survey) > MOST_TYPE_NODES;
        }
        survey
    }

    /// Whether the latest walk came by `ty`.
    pub fn was_seen(&self, ty: Ty) -> bool {
        self.recall(ty).is_some()
    }

    /// The size of the printed form, up to just past the limit.
    fn measure(&mut self, ty: Ty, survey: &mut Survey) -> u32 {
        let ty = self.find(ty);
        if let Some(size) = self.recall(ty) {
            return size;
        }
        let mut size = 1;
        match self.node(ty).clone() {
            Node::Unsolved(..) | Node::Rigid(..) => survey.variables.push(ty),
            Node::Broken => survey.broken = true,
            Node::Con(_) | Node::Link(_) => {}
            Node::Apply(head, args) => {
                size = self.measure(head, survey);
                for &arg in args.iter() {
                    size = (size + self.measure(arg, survey)).min(MOST_TYPE_NODES + 1);
                }
            }
        }
        self.remember(ty, size);
        size
    }

    /// Breaks the unsolved variables of these types, so that nothing more is said about them.
    pub fn poison(&mut self, types: &[Ty]) {
        self.poisonings += 1;
        for variable in self.survey(types).variables {
            if let Node::Unsolved(..) = self.node(variable) {
                self.set(variable, Node::Link(BROKEN));
            }
        }
    }

    /// Sets what `substitute` does, until the next walk.
    pub fn replace(&mut self, params: &[Ty], args: &[Ty]) {
        self.walk += 1;
        for (&param, arg) in params.iter().zip(args) {
            self.remember(param, arg.0);
        }
    }

    pub fn substitute(&mut self, ty: Ty) -> Ty {
        let ty = self.find(ty);
        if let Some(copy) = self.recall(ty) {
            return Ty(copy);
        }
        let Node::Apply(head, args) = self.node(ty).clone() else {
            return ty;
        };
        let (new_head, new_args) = (self.substitute(head), self.substitute_all(&args));
        let copy = if new_head == head && new_args == args {
            ty
        } else {
            self.add(Node::Apply(new_head, new_args))
        };
        self.remember(ty, copy.0);
        copy
    }

    pub fn substitute_all(&mut self, types: &[Ty]) -> Rc<[Ty]> {
        types.iter().map(|&ty| self.substitute(ty)).collect()
    }

    /// Takes time in the size of the printed form, so one side must be within the limit.
    pub fn equal(&mut self, left: Ty, right: Ty) -> bool {
        let (left, right) = (self.find(left), self.find(right));
        if left == right {
            return true;
        }
        match (self.node(left).clone(), self.node(right).clone()) {
            (Node::Broken, _) | (_, Node::Broken) => true,
            (Node::Con(left), Node::Con(right)) => left == right,
            (Node::Apply(left, left_args), Node::Apply(right, right_args)) => {
                let (left, left_args) = self.spine(left, left_args);
                let (right, right_args) = self.spine(right, right_args);
                self.equal(left, right) && self.equal_all(&left_args, &right_args)
            }
            _ => false,
        }
    }

    pub fn equal_all(&mut self, left: &[Ty], right: &[Ty]) -> bool {
        left.len() == right.len() && left.iter().zip(right).all(|(&a, &b)| self.equal(a, b))
    }
}
