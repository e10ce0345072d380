//! The verifier rejects each kind of broken IR. `llrl-src/tests/compiler/verify.llrl` is the twin.

use llrl_stage0::layout::shape::{Scalar, scalar_shape};
use llrl_stage0::lower::ir::*;
use llrl_stage0::lower::verify::{Verdict, verify_closed, verify_linear};
use llrl_stage0::model::tree::ModuleId;
use llrl_stage0::specialize::op::{FuncId, Op, Place};
use llrl_stage0::specialize::operators::Arithmetic;
use llrl_stage0::specialize::tree::{self, Node, Var};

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

/// A function of an `i32` with one statement, whose exit passes that on.
fn verdict(statement: Statement, kind: ExitKind, targets: &[u32]) -> Verdict {
    let exit = Exit {
        place: PLACE,
        kind,
        args: vec![Value(1)],
        targets: targets.iter().copied().map(Label).collect(),
    };
    let body = Body {
        values: vec![self::statement(Op::Parameter, Scalar::I32, &[]), statement],
        blocks: vec![Block {
            params: vec![Value(0)],
            statements: vec![Value(1)],
            exit,
        }],
    };
    let functions = vec![Function {
        symbol: "f".into(),
        place: PLACE,
        captures: 0,
        result: scalar_shape(Scalar::I32),
        body,
    }];
    let lowered = Lowered { functions };
    verify_linear(&lowered, &lowered.functions[0])
}

#[test]
fn broken_blocks_are_rejected() {
    use {ExitKind::*, Scalar::*};
    let add = |scalar, args| statement(Op::Arithmetic(Arithmetic::Add), scalar, args);
    let wide = || statement(Op::Bits(0), I64, &[]);
    let call = || Op::Call(FuncId(0));
    assert_eq!(verdict(add(I32, &[0, 0]), Return, &[]), Ok(()));
    assert_eq!(verdict(add(I32, &[0, 0]), Goto, &[0]), Ok(()));
    for (found, fault) in [
        (verdict(add(I64, &[0, 0]), Return, &[]), "an operation"),
        (
            verdict(statement(Op::Load(0), I32, &[0]), Return, &[]),
            "an operation",
        ),
        (
            verdict(statement(Op::Extract(2), I32, &[0]), Return, &[]),
            "an operation",
        ),
        (
            verdict(statement(call(), I32, &[]), Return, &[]),
            "an operation",
        ),
        (verdict(wide(), TailCall(call()), &[]), "an operation"),
        (verdict(wide(), Return, &[]), "a result"),
        (verdict(wide(), Goto, &[0]), "a jump"),
        (verdict(wide(), Branch, &[0]), "an exit"),
        (verdict(add(I32, &[0, 1]), Return, &[]), "a value is used"),
    ] {
        assert!(found.is_err_and(|it| it.starts_with(fault)), "{found:?}");
    }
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
