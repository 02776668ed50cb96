//! The ways in which a command can end other than by going on to the next.

use kiln_cmake_base::Diagnostic;

pub type Result<T = (), E = Stop> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum Stop {
    /// An error to report at the current command. A project goes on, to find more errors; a script ends.
    Error(Box<Diagnostic>),
    /// An error to report at the current command, after which nothing more runs.
    FatalError(Box<Diagnostic>),
    /// An error was reported; the function that holds the command ends.
    Failed,
    /// An error was reported; everything ends.
    Aborted,
    Exit(i32),
    Break,
    Continue,
    Return,
}

impl Stop {
    /// The same error, made one that ends everything.
    pub fn fatal(self) -> Stop {
        match self {
            Stop::Error(diagnostic) => Stop::FatalError(diagnostic),
            Stop::Failed => Stop::Aborted,
            other => other,
        }
    }
}

impl From<Diagnostic> for Stop {
    fn from(diagnostic: Diagnostic) -> Stop {
        Stop::Error(Box::new(diagnostic))
    }
}

impl From<String> for Stop {
    fn from(message: String) -> Stop {
        Diagnostic::error(message).into()
    }
}

impl From<std::io::Error> for Stop {
    fn from(error: std::io::Error) -> Stop {
        error.to_string().into()
    }
}

/// The error for arguments that fit none of a command's forms.
pub fn usage(form: &str) -> Stop {
    format!("The arguments do not fit {form}.").into()
}

/// Ends a command with a formatted error.
#[macro_export]
macro_rules! bail {
    ($($format:tt)*) => {
        return Err($crate::Stop::from(format!($($format)*)).into())
    };
}

/// Ends a command, and everything else, with a formatted error.
#[macro_export]
macro_rules! abort {
    ($($format:tt)*) => {
        return Err($crate::Stop::from(format!($($format)*)).fatal())
    };
}
