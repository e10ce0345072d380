//! Marshalling there and back, with a collection at every allocation.

use std::rc::Rc;

use libtest_mimic::{Arguments, Trial};
use llrl_runtime::heap::llrt_stress_collector;
use llrl_stage0::macros::marshal::Marshaller;
use llrl_stage0::macros::mirror;
use llrl_stage0::read::sexp::{CapturedUse, Location, Sexp, Syntax, node, proper_list};

struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        self.0
    }

    fn form(&mut self, depth: u32) -> Syntax {
        let location = Location {
            start: self.next() as u32,
            end: self.next() as u32,
        };
        let bits = self.next();
        let sexp = match self.next() % if depth == 0 { 8 } else { 24 } {
            0 => Sexp::Integer {
                signed: bits & 1 == 1,
                bits,
            },
            1 => Sexp::Float(f64::from_bits(bits)),
            2 => Sexp::Bool(bits & 1 == 1),
            3 => Sexp::Symbol(format!("é{bits}").into()),
            4 => Sexp::String((0..bits % 40).map(|_| self.next() as u8).collect()),
            5 => Sexp::Char((bits % 0xd800) as u32),
            6 => Sexp::Nil,
            7 => Sexp::Use(CapturedUse {
                module: bits,
                index: self.next(),
            }),
            _ => Sexp::Cons(self.form(depth - 1), self.form(depth - 1)),
        };
        node(location, sexp)
    }
}

fn list(items: Vec<Syntax>) -> Syntax {
    proper_list(Location::GENERATED, items)
}

/// A second marshaller knows no pairs, so it has to read every node.
fn read_back(copy: *const mirror::Node) -> Syntax {
    // SAFETY: the marshaller that made the copy still keeps it.
    unsafe { Marshaller::new().copy_out(copy) }.unwrap()
}

fn random_forms_come_back_equal() {
    let mut random = Random(0x5eed);
    let mut marshaller = unsafe { Marshaller::new() };
    let forms: Vec<Syntax> = (0..30).map(|_| random.form(6)).collect();
    // The collector does not see this vector, and each copy outlives the later ones' collections.
    let copies: Vec<_> = forms.iter().map(|form| marshaller.copy_in(form)).collect();
    for (form, copy) in forms.iter().zip(copies) {
        assert_eq!(format!("{:?}", read_back(copy)), format!("{form:?}"));
    }
}

fn a_known_part_is_not_copied_again() {
    let mut marshaller = unsafe { Marshaller::new() };
    let inner = Random(7).form(4);
    let outer = marshaller.copy_in(&list(vec![inner.clone()]));
    // SAFETY: the marshaller keeps `outer`.
    let mirror::Sexp::Cons(head, _) = (unsafe { *outer }).sexp else {
        panic!("a list starts with a pair");
    };
    assert_eq!(marshaller.copy_in(&inner), head);
    // SAFETY: the marshaller keeps `head`.
    assert!(Rc::ptr_eq(
        &unsafe { marshaller.copy_out(head) }.unwrap(),
        &inner
    ));
}

fn shared_parts_stay_shared() {
    let double = |form: Syntax, _| node(Location::GENERATED, Sexp::Cons(form.clone(), form));
    let mut marshaller = unsafe { Marshaller::new() };
    let mut form = read_back(marshaller.copy_in(&(0..100).fold(list(vec![]), double)));
    let mut depth = 0;
    while let Sexp::Cons(head, tail) = &form.sexp {
        assert!(Rc::ptr_eq(head, tail));
        (form, depth) = (head.clone(), depth + 1);
    }
    assert_eq!(depth, 100);
}

fn main() {
    // SAFETY: this is the main thread, and with one test thread the tests run on it.
    unsafe { llrl_runtime::start::start_runtime() };
    // SAFETY: this is the runtime's thread.
    unsafe { llrt_stress_collector() };
    let trial = |name, test: fn()| {
        Trial::test(name, move || {
            test();
            Ok(())
        })
    };
    let trials = vec![
        trial("random_forms_come_back_equal", random_forms_come_back_equal),
        trial(
            "a_known_part_is_not_copied_again",
            a_known_part_is_not_copied_again,
        ),
        trial("shared_parts_stay_shared", shared_parts_stay_shared),
    ];
    let arguments = Arguments {
        test_threads: Some(1),
        ..Arguments::from_args()
    };
    libtest_mimic::run(&arguments, trials).exit();
}
