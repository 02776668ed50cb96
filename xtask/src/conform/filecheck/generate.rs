//! Random check files over a tiny alphabet, so that directives often match and often interfere.

pub(super) struct Random(pub u64);

impl Random {
    pub(super) fn below(&mut self, limit: usize) -> usize {
        self.0 = super::samples::hash(self.0);
        self.0 as usize % limit
    }

    /// One of the `;`-separated choices.
    fn pick(&mut self, choices: &'static str) -> &'static str {
        choices.split(';').nth(self.below(choices.split(';').count())).unwrap_or_default()
    }

    fn several(&mut self, most: usize, part: impl Fn(&mut Random) -> String) -> String {
        (0..=self.below(most)).map(|_| part(self)).collect()
    }
}

pub(super) struct Case {
    pub arguments: Vec<String>,
    pub checks: String,
    pub input: String,
}

const TEXT: &str = "a;a;a;b;b;ab;A; a;b ;1;2;0;10";
const HEADS: &str = "CHECK:;CHECK:;CHECK:;CHECK-NEXT:;CHECK-SAME:;CHECK-NOT:;CHECK-DAG:;CHECK-DAG:;CHECK-COUNT-2:";
const ODD_HEADS: &str = "CHECK-LABEL:;CHECK{LITERAL}:;CHECK-DAG{ LITERAL,LITERAL }:;CHECK{X}:;CHECK_NEXT:;CHECK-NOT-DAG:;\
    CHECK-LABEL-NOT:;CHECK-COUNT-0:;CHECK-COUNT-1;CHECK-COUNT:;CHECK-EMPTY:;COM: CHECK:;COM-NEXT: CHECK:;XCHECK:;-CHECK:;\
    CHECK :;CHECK-X CHECK:;RUN:;B:;CHECK-B:;CHECK-B-NEXT:;CHECK-NEXT-NOT{LITERAL}:;CHECK_NOT-SAME:";
const OPTIONS: &str = "--match-full-lines;--strict-whitespace;--ignore-case;--enable-var-scope;--enable-var-scope;\
    --allow-deprecated-dag-overlap;--implicit-check-not=10;--implicit-check-not=b[[X]] ;--allow-empty;\
    --allow-unused-prefixes;--check-prefixes=CHECK,CHECK-B;--comment-prefixes=B;-D#%x,H=N+9;-D#%d,M=-1;-D$G=b;-vv";
const ATOMS: &str = "a;b;.;.;[ab];[^a];[0-9];[[:space:]];[[:alpha:]];(a|ab);(b|a+);(ab?);(.|[[:space:]]);(a*b*);A; ";
const ODD_REGEX: &str =
    "^;^;$;$;(b|);|;(;);();[;];[]a];[^]];[a-];[b-a];[--a];\\;\\a;\\.;*;{;{1;[[:<:]];[[:>:]];[[.a.]];[[=a=]];[[:x:]]";
const NUMBERS: &str = "#;#N;#N:;#N+1;#N-1;#M:N;#M;#%x,H:;#H;#%X,N;#%.2u,;#%.2,N;#%d,N-2;#%#x,H;#%d,M:;#@LINE;@LINE-1;\
    #mul(N,2);#div(2,N);#min(N, H);#%u,max(N,H);#(N+1)-(1);#==N;#N:==1;#0x1;#$K:;#$K";
const NUMBER_PARTS: &str = "N;N;M;1;0;-;+; ;(;);,;:;==;%u,;%;.;#;x;add(;@LINE;$;X";

fn regex(random: &mut Random) -> String {
    random.several(3, |random| match random.below(20) {
        0 => random.pick(ODD_REGEX).into(),
        _ => [random.pick(ATOMS), random.pick(";;;*;*;+;?;{1,2} ?;{2}()")].concat(),
    })
}

fn piece(random: &mut Random) -> String {
    match random.below(40) {
        0..8 => format!("{{{{{}}}}}", regex(random)),
        8..13 => format!("[[{}:{}]]", random.pick("X;X;Y;$G"), regex(random)),
        13..18 => format!("[[{}]]", random.pick("X;X;X;Y;Y;$G")),
        18..23 => format!("[[{}]]", random.pick(NUMBERS)),
        23 if random.below(2) == 0 => format!("[[#{}]]", random.several(4, |random| random.pick(NUMBER_PARTS).into())),
        23 => random.pick("[;];[[;]];{{;}};{;\t;\r;[[X ]];[[N:a]];[[@X]];[[:a]];[[X:]];[[@LINE+ 1]]").into(),
        _ => random.pick(TEXT).into(),
    }
}

fn directive(random: &mut Random) -> String {
    match random.below(16) {
        0 => "CHECK-EMPTY:\n".into(),
        1 => format!("CHECK-LABEL: {}\n", random.pick("a;b;1;{{a+}};[[#N:]]")),
        2 => format!("{} {}\n", random.pick(ODD_HEADS), piece(random)),
        _ => format!("{}{}{}\n", random.pick(HEADS), random.pick("; "), random.several(2, piece)),
    }
}

pub(super) fn case(random: &mut Random) -> Case {
    let mut arguments: Vec<String> = (0..random.below(3)).map(|_| random.pick(OPTIONS).into()).collect();
    if random.below(10) > 0 {
        arguments.splice(0..0, ["-DX=a", "-DY=b", "-D#N=1"].map(String::from));
    }
    let first = format!("CHECK: {}\n", random.several(1, piece));
    let checks = if random.below(10) > 0 { first } else { String::new() } + &random.several(3, directive);
    let input = random
        .several(90, |random| random.pick(if random.0 % 5 == 0 { "\n;\n;\n;\r\n;\r;\t;-1;0x" } else { TEXT }).into());
    Case { arguments, checks, input }
}
