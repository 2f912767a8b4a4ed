@echo off
rem Installs wayside from this directory, with a Python of its own, and puts a shortcut on the desktop.
rem Run it again from a newer copy to upgrade. To uninstall, delete INSTALL_DIRECTORY and the shortcut.
setlocal DisableDelayedExpansion
set "INSTALL_DIRECTORY=%LOCALAPPDATA%\Programs\wayside"
set "UV=%INSTALL_DIRECTORY%\uv.exe"
set "PYTHON=%INSTALL_DIRECTORY%\venv\Scripts\python.exe"
set "CURL=%SystemRoot%\System32\curl.exe"
set "UV_PYTHON_INSTALL_DIR=%INSTALL_DIRECTORY%\python"
set "UV_NO_CACHE=1"
rem A company's proxy has its certificate in the Windows store.
set "UV_SYSTEM_CERTS=1"

rem Unlike cd, pushd accepts a network path.
pushd "%~dp0"
if not exist src\wayside\__init__.py (
    echo The other files of wayside are missing. Extract the whole ZIP archive, and run this file from there.
    goto failed
)
set /p PYTHON_VERSION=<.python-version
if not exist "%INSTALL_DIRECTORY%" mkdir "%INSTALL_DIRECTORY%"

if exist "%UV%" goto install_python
echo Downloading uv, which installs Python and its libraries...
"%CURL%" --fail --location --output "%INSTALL_DIRECTORY%\uv.zip" https://github.com/astral-sh/uv/releases/latest/download/uv-x86_64-pc-windows-msvc.zip
if not "%ERRORLEVEL%"=="0" goto failed
"%SystemRoot%\System32\tar.exe" -xf "%INSTALL_DIRECTORY%\uv.zip" -C "%INSTALL_DIRECTORY%"
if not "%ERRORLEVEL%"=="0" goto failed
del "%INSTALL_DIRECTORY%\uv.zip"

:install_python
"%PYTHON%" -c "import sys; sys.exit(not sys.version.startswith('%PYTHON_VERSION%.'))" >nul 2>&1
if "%ERRORLEVEL%"=="0" goto install_wayside
echo Installing Python %PYTHON_VERSION%...
rem Python's own venv module adds pip, for the extras, and a pythonw.exe that opens no console.
"%UV%" run --no-project --managed-python --python %PYTHON_VERSION% python -m venv --clear "%INSTALL_DIRECTORY%\venv"
if not "%ERRORLEVEL%"=="0" goto failed

:install_wayside
echo Installing wayside. This takes a few minutes...
"%UV%" pip install --python "%PYTHON%" --constraints constraints.txt --reinstall-package wayside .
if not "%ERRORLEVEL%"=="0" goto failed

"%PYTHON%" -c "import onnxruntime" >nul 2>&1
if "%ERRORLEVEL%"=="0" goto create_shortcut
echo Installing the Microsoft Visual C++ runtime. Windows will ask for an administrator's permission...
"%CURL%" --fail --location --output "%INSTALL_DIRECTORY%\vc_redist.x64.exe" https://aka.ms/vc14/vc_redist.x64.exe
if not "%ERRORLEVEL%"=="0" goto failed
"%INSTALL_DIRECTORY%\vc_redist.x64.exe" /install /passive /norestart
del "%INSTALL_DIRECTORY%\vc_redist.x64.exe"
"%PYTHON%" -c "import onnxruntime"
if not "%ERRORLEVEL%"=="0" goto failed

:create_shortcut
"%PYTHON%" -m wayside app --shortcut
if not "%ERRORLEVEL%"=="0" goto failed
echo.
echo wayside is installed. Start it with "wayside" on the desktop.
popd
pause
exit /b 0

:failed
echo.
echo The installation failed; the cause is above. Check the internet connection, quit wayside if it is running,
echo and run this file again.
popd
pause
exit /b 1
