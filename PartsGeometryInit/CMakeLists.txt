set(MODULE_NAME PartsGeometryInit)

set(MODULE_PYTHON_SCRIPTS
  PartsGeometryInit.py
  PartsGeometryInitLib/ExploreSection.py
  PartsGeometryInitLib/Logic.py
  PartsGeometryInitLib/Panel.py
  PartsGeometryInitLib/ScanSection.py
  PartsGeometryInitLib/SegmentSection.py
  PartsGeometryInitLib/StepsSection.py
  PartsGeometryInitLib/TrainSection.py
  PartsGeometryInitLib/WorkflowTest.py
  PartsGeometryInitLib/__init__.py
  PartsGeometryInitLib/wording.py
  )

set(MODULE_PYTHON_RESOURCES
  Resources/Icons/PartsGeometryInit.png
  Resources/UI/PartsGeometryInitExplore.ui
  Resources/UI/PartsGeometryInitSegment.ui
  Resources/UI/PartsGeometryInitSteps.ui
  Resources/UI/PartsGeometryInitTrain.ui
  )

slicerMacroBuildScriptedModule(
  NAME ${MODULE_NAME}
  SCRIPTS ${MODULE_PYTHON_SCRIPTS}
  RESOURCES ${MODULE_PYTHON_RESOURCES}
  WITH_GENERIC_TESTS
  )

if(BUILD_TESTING)
  slicer_add_python_unittest(SCRIPT ${MODULE_NAME}.py)
endif()
