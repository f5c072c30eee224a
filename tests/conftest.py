import checkout

checkout.load_package()
