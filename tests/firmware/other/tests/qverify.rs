compile_error!("the other package was built");
