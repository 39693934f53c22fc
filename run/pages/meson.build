sources += files('coder.c', 'local.c', 'origin.c', 'service.c', 'service_rows.c', 'service_sizes.c')
