# Arrow comes from pkg-config, else from the wheel that scripts/arrow unpacks.
arrow_libraries = []
arrow_rpath = ''
if not get_option('arrow').disabled() and add_languages('cpp', required: false, native: false)
  foreach name : ['arrow', 'parquet']
    found = dependency(name, version: '>=21', method: 'pkg-config', include_type: 'system', required: false)
    arrow_libraries += found.found() ? [found] : []
  endforeach
  wheel = meson.project_source_root() / '.cache/arrow'
  if arrow_libraries.length() < 2 and import('fs').exists(wheel / 'version')
    arrow_rpath = wheel / 'lib'
    arrow_libraries = [
      declare_dependency(compile_args: ['-isystem', wheel / 'include']),
      declare_dependency(link_args: ['-L' + arrow_rpath, '-larrow', '-lparquet']),
    ]
    # The installed module finds these beside it.
    install_subdir(
      arrow_rpath,
      strip_directory: true,
      exclude_files: ['libarrow.so', 'libparquet.so'],
      install_dir: 'lib/tutti',
    )
  endif
endif
have_arrow = arrow_libraries.length() == 2
if get_option('arrow').enabled() and not have_arrow
  error('Apache Arrow or a C++ compiler is missing; run scripts/arrow')
endif
