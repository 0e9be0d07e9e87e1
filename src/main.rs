use std::process::ExitCode;

fn main() -> ExitCode {
    anti_hall::cli::main(std::env::args_os().collect())
}
