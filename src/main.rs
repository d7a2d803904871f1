//! The `logitlab` program.

fn main() -> std::process::ExitCode {
    logitlab::frontend::main()
}
