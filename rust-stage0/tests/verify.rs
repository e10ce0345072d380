//! The verifier rejects each kind of broken IR. `llrl-src/tests/compiler/verify.llrl` is the twin.

use llrl_stage0::layout::shape::{Scalar, scalar_shape};
use llrl_stage0::lower::ir::*;
use llrl_stage0::lower::verify::{Verdict, verify_closed, verify_linear};
use llrl_stage0::model::tree::ModuleId;
use llrl_stage0::specialize::op::{Contents, FuncId, Op, Place, Routine};
use llrl_stage0::specialize::operators::{Arithmetic, Conversion, Domain, Intrinsic, Relation};
use llrl_stage0::specialize::tree::{self, Node, Var};
use {ExitKind::*, Scalar::*};

const PLACE: Place = Place {
    module: ModuleId(0),
    line: 1,
};

fn statement(op: Op, scalar: Scalar, args: &[u32]) -> Statement {
    Statement {
        place: PLACE,
        op,
        shape: scalar_shape(scalar),
        args: args.iter().copied().map(Value).collect(),
        name: None,
    }
}

const ADD: Op = Op::Arithmetic(Arithmetic::Add);

fn block(statements: &[u32], kind: ExitKind, args: &[u32], targets: &[u32]) -> Block {
    let values = |ids: &[u32]| ids.iter().copied().map(Value).collect();
    let exit = Exit {
        place: PLACE,
        kind,
        args: values(args),
        targets: targets.iter().copied().map(Label).collect(),
    };
    Block {
        params: Vec::new(),
        statements: values(statements),
        exit,
    }
}

/// A function that gives an `i32`. Values 0 to 3 are its parameters: `i32`, `i8`, `ptr` and `f64`.
/// Value 4 is `last`.
fn verdict(last: Statement, mut blocks: Vec<Block>) -> Verdict {
    let params = [I32, I8, Pointer, F64].map(|it| statement(Op::Parameter, it, &[]));
    let values = params.into_iter().chain([last]).collect();
    blocks[0].params.splice(0..0, (0..4).map(Value));
    let functions = vec![Function {
        symbol: "f".into(),
        place: PLACE,
        captures: 0,
        result: scalar_shape(I32),
        body: Body { values, blocks },
    }];
    let lowered = Lowered { functions };
    verify_linear(&lowered, false, &lowered.functions[0])
}

fn with_sum(blocks: Vec<Block>) -> Verdict {
    verdict(statement(ADD, I32, &[0, 0]), blocks)
}

#[track_caller]
fn rejects(fault: &str, found: Verdict) {
    assert!(found.is_err_and(|it| it.starts_with(fault)), "{found:?}");
}

#[test]
fn an_operation_must_fit_its_operands() {
    let alone = |op, scalar, args: &[u32]| {
        let blocks = vec![block(&[4], Return, &[0], &[])];
        verdict(statement(op, scalar, args), blocks)
    };
    let only = |op: Op, right, right_args: &[u32], wrong, wrong_args: &[u32]| {
        assert_eq!(alone(op.clone(), right, right_args), Ok(()), "{op:?}");
        rejects("an operation", alone(op, wrong, wrong_args));
    };
    let less = |domain| Op::Compare(Relation::Lt, domain);
    let (size, offsets) = (4, [0].into());
    only(ADD, I32, &[0, 0], I64, &[0, 0]);
    only(ADD, I32, &[0, 0], I32, &[0]);
    only(ADD, I32, &[0, 0], F64, &[3, 3]);
    only(
        Op::Arithmetic(Arithmetic::FloatAdd),
        F64,
        &[3, 3],
        I32,
        &[0, 0],
    );
    only(less(Domain::Float), I8, &[3, 3], I8, &[0, 0]);
    only(less(Domain::Signed), I8, &[0, 0], I32, &[0, 0]);
    only(Op::Convert(Conversion::ZeroExtend), I64, &[0], I8, &[0]);
    only(Op::Convert(Conversion::FloatNarrow), F32, &[3], I32, &[3]);
    only(Op::Intrinsic(Intrinsic::Pow), F64, &[3, 3], F64, &[3]);
    only(Op::Intrinsic(Intrinsic::Popcount), I32, &[0], F64, &[3]);
    only(Op::Bits(0), I32, &[], I32, &[0]);
    only(Op::Static("word".into()), Pointer, &[], I64, &[]);
    only(Op::Pack([4].into()), I64, &[0], I64, &[3]);
    only(Op::Extract(2), I16, &[0], I32, &[0]);
    only(
        Op::Cell(Contents { size, offsets }),
        Pointer,
        &[0],
        Pointer,
        &[3],
    );
    only(Op::Load(0), I32, &[2], I32, &[0]);
    only(Op::CallCAddress, I32, &[2, 0], I32, &[0, 2]);
    only(Op::Call(FuncId(0)), I32, &[0, 1, 2, 3], I32, &[]);
    rejects("an operation", alone(Op::Store(0), I32, &[0, 2]));
    rejects("an operation", alone(Op::Element(8), Pointer, &[0, 2]));
    rejects(
        "an operation",
        alone(Op::Runtime(Routine::Alloc), Pointer, &[0]),
    );
    rejects("an operation", alone(Op::Parameter, I32, &[]));
}

#[test]
fn an_exit_must_fit_its_operands_and_its_targets() {
    let leaving = |kind, args: &[u32], targets: &[u32]| {
        let last = block(&[], Return, &[0], &[]);
        with_sum(vec![block(&[], kind, args, targets), last])
    };
    assert_eq!(leaving(Branch, &[1], &[1, 1]), Ok(()));
    rejects("an exit does not", leaving(Branch, &[0], &[1, 1]));
    rejects("an exit does not", leaving(Switch(vec![7]), &[3], &[1, 1]));
    rejects("an exit does not", leaving(Return, &[3], &[]));
    rejects("an exit does not", leaving(TailCall(ADD), &[0, 0], &[]));
    rejects("an exit has", leaving(Branch, &[1], &[1]));
    rejects("a jump does not", leaving(Goto, &[0], &[1]));
    rejects("a jump leads", leaving(Goto, &[0, 1, 2, 3], &[0]));
    rejects("a jump leads", leaving(Goto, &[], &[2]));
}

#[test]
fn a_definition_must_be_the_only_one_and_dominate_its_uses_on_every_path() {
    let passing = |statements: &[u32], target| block(statements, Goto, &[], &[target]);
    let fork = |statements: &[u32], yes, no| block(statements, Branch, &[1], &[yes, no]);
    let end = || block(&[], Return, &[4], &[]);
    let diamond = |top: &[u32], left: &[u32], right: &[u32]| {
        with_sum(vec![
            fork(top, 1, 2),
            passing(left, 3),
            passing(right, 3),
            end(),
        ])
    };
    assert_eq!(diamond(&[4], &[], &[]), Ok(()));
    rejects("a value is used", diamond(&[], &[4], &[]));
    rejects("a value is used", diamond(&[], &[], &[4]));
    rejects("a value is defined", diamond(&[], &[4], &[4]));
    // A loop with two ways in, of which only the first has the sum.
    let blocks = vec![
        fork(&[], 1, 3),
        passing(&[4], 2),
        fork(&[], 3, 4),
        passing(&[], 2),
        end(),
    ];
    rejects("a value is used", with_sum(blocks));
    let blocks = vec![block(&[4], Return, &[0], &[])];
    rejects(
        "a value is used",
        verdict(statement(ADD, I32, &[0, 4]), blocks),
    );
    let params = vec![Value(4)];
    rejects("a parameter", with_sum(vec![Block { params, ..end() }]));
}

#[test]
fn a_free_variable_is_rejected() {
    let giving = |var| tree::Function {
        symbol: "f".into(),
        place: PLACE,
        in_std: false,
        captures: 0,
        params: vec![Var(1)],
        result: scalar_shape(Scalar::I32),
        body: Node::variable(PLACE, Var(var)),
    };
    assert_eq!(verify_closed(&giving(1)), Ok(()));
    assert_eq!(verify_closed(&giving(2)), Err("a variable is free"));
}
