load_from:
  - python_module:
      module_name: aiclean_dagster.defs.definitions
      location_name: aiclean
